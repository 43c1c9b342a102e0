import semver from 'semver';
import { select } from '../artifacts/select.js';
import { isControlPlane, isEtcd, isServer } from '../config/cluster.js';
import { error, type Finding, warning } from '../findings.js';
import type { Situation } from './context.js';
import { standingOf } from './standing.js';

const OLDEST_KUBELET_MINORS = 3;
// Earlier members keep a list of members that etcd 3.6 misreads.
const ETCD_BEFORE_3_6 = '3.5.20';

const sorted = (versions: (string | undefined)[]) => semver.sort(versions.flatMap((text) => semver.coerce(text) ?? []));

const running = ({ hosts, distribution }: Situation, part: 'api' | 'etcd') =>
  sorted(
    hosts
      .filter(part === 'api' ? isControlPlane : isEtcd)
      .map(({ facts }) => distribution.progress(facts).versions[part]),
  );

const kubelets = (situation: Situation) => {
  const leaving = standingOf(situation).leaving.map(({ name }) => name);
  const nodes = [...(situation.api?.nodes ?? [])].filter(([name]) => !leaving.includes(name));
  return sorted(nodes.map(([, node]) => node.status.nodeInfo?.kubeletVersion));
};

/** An API server is older than the file's version. */
export const isUpgrading = (situation: Situation): boolean =>
  running(situation, 'api').some((version) => semver.lt(version, situation.cluster.spec.kubernetes.version));

const pathBetween = (major: number, from: number, to: number): string =>
  Array.from({ length: to - from }, (_, index) => `${major}.${from + index + 1}`).join(', then ');

function kubernetesFindings(situation: Situation): Finding[] {
  const { version } = situation.cluster.spec.kubernetes;
  const minor = semver.minor(version);
  const [servers, nodes] = [running(situation, 'api'), kubelets(situation)];
  const [oldest, newest, oldestKubelet] = [servers[0], semver.sort([...servers, ...nodes]).at(-1), nodes[0]];
  if (newest && semver.gt(newest, version)) {
    const message = `The cluster runs ${newest}, and Kubernetes cannot be downgraded to ${version}.`;
    return [error('downgrade-refused', message, `Set \`kubernetes.version\` to ${newest} or newer.`)];
  }
  if (oldest && minor > oldest.minor + 1) {
    const message = `The cluster runs ${oldest}, and an upgrade to ${version} would skip a minor version.`;
    const fix = `Upgrade to ${pathBetween(1, oldest.minor, minor)}, with one \`keelson apply\` for each.`;
    return [error('minor-skipped', message, fix)];
  }
  if (oldest && oldestKubelet && minor > oldestKubelet.minor + OLDEST_KUBELET_MINORS) {
    const message = `A kubelet runs ${oldestKubelet}, more than ${OLDEST_KUBELET_MINORS} minor versions behind ${version}.`;
    return [error('version-skew', message, `Apply ${oldest} first, which brings the kubelets up to it.`)];
  }
  const joining = situation.hosts.find(
    (host) => isServer(host) && !situation.distribution.progress(host.facts).secrets,
  );
  if (joining && oldest && servers.every((server) => server.minor < minor)) {
    const message = `${joining.name} cannot join as a server in the run that begins the upgrade to ${version}.`;
    return [error('version-skew', message, `Apply with ${oldest} first, then upgrade.`, { host: joining.name })];
  }
  return [];
}

function etcdFindings(situation: Situation): Finding[] {
  const wanted = semver.coerce(select(situation.manifest, 'images', { component: 'etcd' })?.version);
  const members = running(situation, 'etcd');
  const [oldest, newest] = [members[0], members.at(-1)];
  if (!wanted || !oldest || !newest) return [];
  const refusal = (id: string, why: string, needed: string) => [
    error(id, `The bundle has etcd ${wanted}, ${why}.`, `Apply a bundle with etcd ${needed}.`),
  ];
  if (wanted.minor < newest.minor)
    return refusal('downgrade-refused', `which cannot read the data of ${newest}`, `${newest} or newer`);
  if (wanted.minor > oldest.minor + 1)
    return refusal('minor-skipped', `and the cluster runs ${oldest}`, pathBetween(3, oldest.minor, wanted.minor));
  if (wanted.minor === 6 && semver.lt(oldest, ETCD_BEFORE_3_6))
    return refusal('version-skew', `and the cluster runs ${oldest}`, `${ETCD_BEFORE_3_6} or a later 3.5 first`);
  return [];
}

function removedApiFindings({ api, cluster }: Situation): Finding[] {
  const { version } = cluster.spec.kubernetes;
  const gone = api?.removedApis?.filter(({ release }) => semver.lte(semver.coerce(release) ?? '9.0.0', version)) ?? [];
  if (gone.length === 0) return [];
  const evidence = [...new Set(gone.map(({ name, release }) => `${name}, removed in ${release}`))].join('\n');
  const fix = 'Move their clients to the newer versions first. The audit log names them.';
  return [warning('removed-api-in-use', `Clients still use APIs that ${version} lacks.`, fix, { evidence })];
}

export const skewFindings = (situation: Situation): Finding[] => [
  ...kubernetesFindings(situation),
  ...etcdFindings(situation),
  ...removedApiFindings(situation),
];
