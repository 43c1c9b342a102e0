import { adopting } from '../adopt/distribution.js';
import type { Cluster } from '../config/cluster.js';
import type { Distribution } from './distribution.js';
import { kubeadm } from './kubeadm/index.js';

export function distributionOf({ spec }: Cluster): Distribution {
  const distribution = { kubeadm }[spec.kubernetes.distribution];
  return spec.adopted ? adopting(distribution) : distribution;
}
