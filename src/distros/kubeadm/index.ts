import { versionAtLeast } from '../../artifacts/select.js';
import { type Cluster, type Host, isControlPlane, isEtcd, isNode } from '../../config/cluster.js';
import { kubeletOf } from '../../config/layout.js';
import type { HostFacts } from '../../facts/host.js';
import { journal, unitPath } from '../../host/units.js';
import { type Script, sh } from '../../remote/shell.js';
import type { Distribution, Progress, WantedProgram } from '../distribution.js';
import { auditOf } from './audit.js';
import { initConfig } from './config.js';
import { isStandalone, kubeletSetup, RESOLVED } from './kubelet.js';
import { CRI_SOCKET } from './kubelet-config.js';
import * as paths from './paths.js';
import { createSecrets, readSecrets, SHARED_SECRETS, writeSecrets } from './secrets.js';
import { completeCluster, dnsObjects, retireEtcd, startControlPlane, startEtcd, startServer } from './server.js';
import { joinWorker } from './worker.js';

const memberOf = ({ spec }: Cluster): string => `${spec.etcd.dataDir}/member`;
const CONTROL_PLANE_MANIFESTS = paths.CONTROL_PLANE.map(paths.manifestOf);
const STATIC_PODS = [...CONTROL_PLANE_MANIFESTS, paths.manifestOf('etcd')];
const TRACES = [...STATIC_PODS, ...paths.KUBECONFIGS, paths.PKI];

const data = (cluster: Cluster, host: Pick<Host, 'kubelet'>): string[] => [
  ...new Set([
    ...[...TRACES, memberOf(cluster), cluster.spec.etcd.dataDir, `${paths.KUBERNETES}/tmp`],
    ...[kubeletOf(cluster.spec, host).dataDir, paths.KUBELET, '/var/log/pods', '/var/log/containers'],
  ]),
];

const binary = (component: string, name: string): WantedProgram => ({
  component,
  name,
  path: `/usr/local/bin/${name}`,
});

function programs({ spec }: Cluster, host: Pick<Host, 'roles'>): WantedProgram[] {
  const ofKubernetes = (name: string) => ({ ...binary('kubernetes', name), version: spec.kubernetes.version });
  return [
    ofKubernetes('kubeadm'),
    { ...ofKubernetes('kubelet'), serves: 'kubelet' },
    { ...binary('crictl', 'crictl'), optional: true },
    ...(isControlPlane(host) ? [ofKubernetes('kubectl')] : []),
    ...(isEtcd(host) ? [binary('etcd', 'etcdctl'), binary('etcd', 'etcdutl')] : []),
  ];
}

function progress(facts: HostFacts): Progress {
  const { present, pending } = facts;
  const done = (name: string, ...files: string[]) => !pending.has(name) && files.every((path) => present.has(path));
  return {
    secrets: done('secrets', ...SHARED_SECRETS),
    node: done('start', isStandalone(facts) ? paths.ETCD_PEER_CERTIFICATE : paths.KUBELET_KUBECONFIG),
    etcd: done('etcd', paths.manifestOf('etcd')),
    controlPlane: done('control-plane', ...CONTROL_PLANE_MANIFESTS),
    servingCertificate: present.has(paths.SERVING_CERTIFICATE),
    traces: TRACES.filter((path) => present.has(path)),
  };
}

/** Read from disk, since the API that `kubectl logs` needs may be the thing that failed. */
const podLog = (component: string): Script => sh`echo ${`log of ${component}:`}
  tail -n 10 "$(ls -t /var/log/pods/kube-system_${component}-*/*/*.log | head -n 1)" | cut -d' ' -f4-`;

export const kubeadm: Distribution = {
  watch: (cluster) => ({
    texts: [paths.CONFIG, paths.AUDIT_POLICY, paths.KUBELET_CONFIG, unitPath('kubelet')],
    programs: programs(cluster, { roles: ['control-plane', 'etcd'] }).map(({ path }) => path),
    paths: [
      ...cluster.hosts.flatMap((host) => data(cluster, host)),
      ...SHARED_SECRETS,
      paths.SERVING_CERTIFICATE,
      paths.ETCD_PEER_CERTIFICATE,
    ],
    units: ['kubelet', RESOLVED],
  }),
  etcd: (cluster) => ({
    ca: `${paths.PKI}/etcd/ca.crt`,
    cert: `${paths.PKI}/etcd/healthcheck-client.crt`,
    key: `${paths.PKI}/etcd/healthcheck-client.key`,
    data: memberOf(cluster),
  }),
  adminKubeconfig: paths.ADMIN_KUBECONFIG,
  data,
  progress,
  logs: (component) =>
    sh`${[journal('kubelet', 8), component !== 'node' && podLog(component === 'etcd' ? 'etcd' : 'kube-apiserver')]}`,

  programs,
  images: ({ spec }, host) => [
    ...['pause', ...(isNode(host) ? ['coredns'] : []), ...(isEtcd(host) ? ['etcd'] : [])].map((component) => ({
      component,
    })),
    ...[...(isNode(host) ? ['kube-proxy'] : []), ...(isControlPlane(host) ? paths.CONTROL_PLANE : [])].map(
      (component) => ({
        component,
        version: spec.kubernetes.version,
      }),
    ),
  ],

  setups(goal, host) {
    const kubelet = kubeletSetup(goal.cluster, host, progress(host.facts).node);
    if (!isControlPlane(host)) return [kubelet];
    const files = [
      { path: paths.CONFIG, content: initConfig(goal, host), mode: '600' },
      ...auditOf(goal.cluster.spec).files,
    ];
    return [kubelet, { name: 'configuration', summary: "Write kubeadm's configuration", files }];
  },
  // Until 1.34, `kubeadm upgrade` learns a node's runtime from here.
  nodeAnnotations: ({ spec }): Record<string, string> =>
    versionAtLeast(spec.kubernetes.version, '1.34.0') ? {} : { 'kubeadm.alpha.kubernetes.io/cri-socket': CRI_SOCKET },

  createSecrets,
  readSecrets,
  writeSecrets,
  startServer,
  startEtcd,
  retireEtcd,
  startControlPlane,
  completeCluster,
  joinWorker,
  dnsObjects,
};
