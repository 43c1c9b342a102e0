import { isInherited } from '../../adopt/inherited.js';
import type { Cluster } from '../../config/cluster.js';
import type { Seen } from '../../facts/host.js';
import type { Annotations, Node } from '../../kube/objects.js';
import { builtInFlannelAnnotations } from '../../network/flannel.js';
import { settingsOf } from './schema.js';

/** An inherited host's Flannel may run on any interface. With `flannel-external-ip`, K3s writes the annotation itself. */
export function nodeAnnotations({ spec }: Cluster, host: Seen, node?: Node): Annotations {
  const chosen = isInherited(host) || settingsOf(spec).serverConfig['flannel-external-ip'];
  return spec.network.cni === 'flannel' && !chosen ? builtInFlannelAnnotations(host, node) : {};
}
