import type { Cluster } from '../config/cluster.js';
import type { Distribution } from './distribution.js';
import { kubeadm } from './kubeadm/index.js';

export const distributionOf = (cluster: Cluster): Distribution => ({ kubeadm })[cluster.spec.kubernetes.distribution];
