import { on } from './cluster.js';
import {
  addNetwork,
  imagesOf,
  installPackages,
  LAB_KUBELET,
  LAB_PROXY,
  PODS,
  put,
  runKubeadm,
  tagOf,
  yamlOf,
} from './foreign-hosts.js';

const CONFIG = '/root/kubeadm.yaml';

/** cp1 and w1 by `kubeadm init` and `kubeadm join`, with no endpoint, no encryption and a few settings of their own. */
export async function buildByHand(lab) {
  await installPackages(lab, ['cp1', 'w1']);
  const images = await imagesOf(lab);
  const cluster = {
    apiVersion: 'kubeadm.k8s.io/v1beta4',
    kind: 'ClusterConfiguration',
    kubernetesVersion: tagOf(images['kube-apiserver']),
    networking: { podSubnet: PODS },
    dns: { imageTag: tagOf(images.coredns) },
    etcd: { local: { imageTag: tagOf(images.etcd) } },
    apiServer: { certSANs: ['api.example.net'], extraArgs: [{ name: 'event-ttl', value: '2h' }] },
  };
  await put(lab, 'cp1', CONFIG, yamlOf(cluster, { ...LAB_KUBELET, maxPods: 90 }, LAB_PROXY));
  await put(lab, 'w1', '/etc/default/kubelet', 'KUBELET_EXTRA_ARGS=--image-gc-low-threshold=70\n');
  await runKubeadm(lab, 'cp1', `kubeadm init --config ${CONFIG} --skip-phases=preflight,addon/coredns`);
  const join = await on(lab, 'cp1', 'kubeadm token create --ttl 0 --print-join-command');
  await runKubeadm(lab, 'w1', `${join} --skip-phases=preflight`);
  await addNetwork(lab, CONFIG);
  return { token: /--token (\S+)/.exec(join)[1] };
}
