// Moves each component to its newest patch release. A new minor version may need changes to Keelson, so it is only named.
import semver from 'semver';
import { imageNameOf } from '../../dist/artifacts/versions.js';

// CoreDNS and pause follow kubeadm, and busybox follows the add-on catalogue.
const REPOSITORIES = {
  containerd: 'containerd/containerd',
  runc: 'opencontainers/runc',
  'cni-plugins': 'containernetworking/plugins',
  crictl: 'kubernetes-sigs/cri-tools',
  etcd: 'etcd-io/etcd',
  helm: 'helm/helm',
  age: 'FiloSottile/age',
  rclone: 'rclone/rclone',
};

/** Every table of the data that gives components their versions. */
export const componentTables = (data) => [
  data.components,
  ...Object.values(data.minors).map(({ components }) => components),
];

async function newestPatch(component, current, releases, upstream) {
  for (const release of releases.filter((one) => semver.satisfies(one, `~${current} >${current}`))) {
    // Kubernetes builds an image for only some of etcd's releases, and kubeadm runs that image.
    if (component !== 'etcd' || (await upstream.hasImage(imageNameOf(component, release)))) return release;
  }
  return current;
}

/** Changes `data`, and returns lines for the maintainer. */
export async function refreshComponents(data, upstream) {
  const report = [];
  for (const [component, repository] of Object.entries(REPOSITORIES)) {
    const releases = await upstream.releases(repository);
    const tables = componentTables(data).filter((table) => component in table);
    const versions = semver.sort([...new Set(tables.map((table) => table[component]))]);
    for (const current of versions) {
      const newest = await newestPatch(component, current, releases, upstream);
      if (newest !== current) report.push(`${component}: ${current} -> ${newest}`);
      for (const table of tables.filter((one) => one[component] === current)) table[component] = newest;
    }
    if (releases[0] && semver.gtr(releases[0], `~${versions.at(-1)}`))
      report.push(`${component} ${releases[0]} is out. Move to it once it is tested.`);
  }
  return report;
}
