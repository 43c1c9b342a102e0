import type { Wanted } from '../artifacts/select.js';
import type { Cluster, Host } from '../config/cluster.js';
import type { EtcdAccess } from '../facts/etcd.js';
import type { HostFacts, Seen, Watch } from '../facts/host.js';
import type { Setup } from '../host/setup.js';
import type { KubeObject } from '../kube/objects.js';
import type { Goal, Run } from '../lifecycle/context.js';
import type { TextFile } from '../remote/files.js';
import type { Script } from '../remote/shell.js';

export interface WantedProgram extends Wanted {
  name: string;
  path: string;
  /** The setup that has to be activated again when this program changes. */
  serves?: string;
  /** Installed only if the bundle has it. */
  optional?: boolean;
}

/** How far a host has come. Each is true only if the work was seen through. */
export interface Progress {
  secrets: boolean;
  /** Its kubelet has an identity in the cluster. */
  node: boolean;
  etcd: boolean;
  controlPlane: boolean;
  servingCertificate: boolean;
  /** Paths that only a cluster would have left there. */
  traces: string[];
}

export interface InitialEtcd {
  state: 'new' | 'existing';
  members: { name: string; peerUrl: string }[];
}

/** How one distribution is supplied, configured and activated. When, and in what order, is the lifecycle's business. */
export interface Distribution {
  watch(cluster: Cluster): Watch;
  etcd(cluster: Cluster): EtcdAccess;
  adminKubeconfig: string;
  /** Everything it creates besides managed files. */
  data(cluster: Cluster, host: Host): string[];
  progress(facts: HostFacts): Progress;
  logs(component: 'node' | 'etcd' | 'control-plane'): Script;

  programs(cluster: Cluster, host: Host): WantedProgram[];
  images(cluster: Cluster, host: Host): Wanted[];

  setups(goal: Goal, host: Seen): Setup[];
  nodeAnnotations(cluster: Cluster): Record<string, string>;

  createSecrets(run: Run, host: Seen): Promise<TextFile[]>;
  readSecrets(run: Run, host: Seen): Promise<TextFile[]>;
  writeSecrets(run: Run, host: Seen, secrets: TextFile[]): Promise<unknown>;
  /** Starts the kubelet of a control-plane or etcd host, with certificates of its own. */
  startServer(run: Run, host: Seen): Promise<unknown>;
  startEtcd(run: Run, host: Seen, initial: InitialEtcd): Promise<unknown>;
  /** Stops the member for good, and moves its data aside. */
  retireEtcd(run: Run, host: Seen): Promise<unknown>;
  startControlPlane(run: Run, host: Seen): Promise<unknown>;
  /** Creates in a new cluster's API what nodes need in order to join. */
  completeCluster(run: Run, host: Seen): Promise<unknown>;
  joinWorker(run: Run, host: Seen): Promise<unknown>;
  dnsObjects(run: Run, host: Seen): Promise<KubeObject[]>;
}
