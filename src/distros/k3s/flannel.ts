import type { Cluster, Host } from '../../config/cluster.js';
import type { Annotations, Node } from '../../kube/objects.js';
import { builtInFlannelAnnotations } from '../../network/flannel.js';
import { settingsOf } from './schema.js';

export function nodeAnnotations({ spec }: Cluster, host: Host, node?: Node): Annotations {
  const { config, serverConfig } = settingsOf(spec);
  const keys = { ...config, ...serverConfig };
  // With `flannel-external-ip`, K3s writes the same annotation itself.
  if (spec.network.cni !== 'flannel' || keys['flannel-external-ip']) return {};
  return builtInFlannelAnnotations(!keys['flannel-iface'], host, node);
}
