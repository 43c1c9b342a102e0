// Projects that keep their own record of other projects' digests, so that replacing a release does not change it.
import semver from 'semver';
import { parse } from 'yaml';
import { checksumIn } from '../../dist/artifacts/releases.js';

const KUBESPRAY_TABLES = {
  kubeadm: 'kubeadm_checksums',
  kubelet: 'kubelet_checksums',
  kubectl: 'kubectl_checksums',
  containerd: 'containerd_static_archive_checksums',
  runc: 'runc_checksums',
  'cni-plugins': 'cni_binary_checksums',
  crictl: 'crictl_checksums',
  etcd: 'etcd_binary_checksums',
  helm: 'helm_archive_checksums',
};
const KOPS_LISTS = { kubernetes: 'k8s', runc: 'runc', 'cni-plugins': 'cni' };

const minorName = (version, separator) => `${semver.major(version)}${separator}${semver.minor(version)}`;
const prefixed = (hex) => hex && `sha256:${hex}`;

/** `path` is the file of the repository that would list a published file, and `digestIn` finds it there. */
const SECOND_SOURCES = [
  {
    repository: 'kubernetes-sigs/kubespray',
    path: ({ name }) => KUBESPRAY_TABLES[name] && 'roles/kubespray_defaults/vars/main/checksums.yml',
    digestIn: (text, { name, arch, version }) =>
      parse(text, { uniqueKeys: false })[KUBESPRAY_TABLES[name]]?.[arch]?.[version],
  },
  {
    repository: 'kubernetes/kops',
    path: ({ component, version }) =>
      KOPS_LISTS[component] && `pkg/assets/assetdata/${KOPS_LISTS[component]}-${minorName(version, '.')}.yaml`,
    digestIn: (text, { file }) => prefixed(parse(text).files?.find(({ name }) => name === file)?.sha256),
  },
  {
    repository: 'argoproj/argo-cd',
    path: ({ component, file }) => component === 'helm' && `hack/installers/checksums/${file}.sha256`,
    digestIn: (text, { file }) => checksumIn(text, file),
  },
  {
    repository: 'NixOS/nixpkgs',
    path: ({ name, version }) =>
      name === 'k3s-airgap-images' &&
      `pkgs/applications/networking/cluster/k3s/${minorName(version, '_')}/images-versions.json`,
    digestIn: (text, { url }) => prefixed(Object.values(JSON.parse(text)).find((one) => one.url === url)?.sha256),
  },
];

/** What each of them says of a published file, as `{ source, digest }`. */
export async function recordedDigests(publishedFile, upstream) {
  const claims = [];
  for (const { repository, path, digestIn } of SECOND_SOURCES) {
    const list = path(publishedFile);
    const text = list && (await upstream.optionalText(`https://raw.githubusercontent.com/${repository}/HEAD/${list}`));
    const digest = text && digestIn(text, publishedFile);
    if (digest) claims.push({ source: `github.com/${repository}`, digest });
  }
  return claims;
}
