import { error, KeelsonError } from '../../findings.js';
import { inSystem, type KubeObject, named, type Pod, SYSTEM_NAMESPACE } from '../../kube/objects.js';
import type { Run } from '../../lifecycle/context.js';
import { scaled } from '../../util/time-scale.js';
import { WaitError } from '../../util/wait.js';

const DAEMON_SET = named(inSystem('daemonsets', '/apis/apps/v1'), 'kube-proxy');
const PODS = `${inSystem('pods')}?labelSelector=k8s-app%3Dkube-proxy`;
const WAIT = { what: 'kube-proxy to run on every node', seconds: 180 };

interface DaemonSet extends KubeObject {
  status: { currentNumberScheduled: number; desiredNumberScheduled: number };
}

interface ProxyPod extends Pod {
  spec: {
    nodeName?: string;
    affinity?: {
      nodeAffinity?: {
        requiredDuringSchedulingIgnoredDuringExecution?: {
          nodeSelectorTerms: { matchFields?: { values: string[] }[] }[];
        };
      };
    };
  };
}

/** Until the scheduler has placed a DaemonSet's pod, only its affinity names the node. */
const nodeOf = ({ spec }: ProxyPod): string =>
  spec.nodeName ??
  spec.affinity?.nodeAffinity?.requiredDuringSchedulingIgnoredDuringExecution?.nodeSelectorTerms[0]?.matchFields?.[0]
    ?.values[0] ??
  '';

const stateOf = ({ status }: Pod) => status.containerStatuses?.[0]?.state;
const serves = (pod: Pod): boolean => !pod.metadata.deletionTimestamp && stateOf(pod)?.running !== undefined;

function failure([host, pod]: [string, Pod]) {
  const { reason = pod.status.phase, message = '' } = stateOf(pod)?.waiting ?? {};
  return error(
    'system-pod-failing',
    `kube-proxy does not run on ${host} after ${scaled(WAIT.seconds)} s, so Services do not work there.`,
    `Read \`kubectl -n ${SYSTEM_NAMESPACE} describe pod ${pod.metadata.name}\` and its log. Then run the command again.`,
    { host, evidence: `${reason} ${message}`.trim() },
  );
}

/**
 * A kubelet that started before its API server may be Ready before it has read the Services. Until it has, it starts
 * only static pods, and tries the others again after 10 s or more.
 */
export async function awaitProxies({ api, cluster }: Run, hosts: readonly { name: string }[]): Promise<void> {
  if (!cluster.spec.kubeProxy.enabled) return;
  // The DaemonSet may leave nodes out, so its controller says when no pod is missing.
  await api.until(DAEMON_SET, WAIT, (sets: DaemonSet[]) =>
    sets.every(({ status }) => status.currentNumberScheduled >= status.desiredNumberScheduled),
  );
  const names = new Set(hosts.map(({ name }) => name));
  // A node stays in here between the end of its pod and the start of the next.
  const lagging = new Map<string, Pod>();
  await api
    .until(PODS, WAIT, (pods: ProxyPod[]) => {
      for (const pod of pods) if (names.has(nodeOf(pod))) lagging.set(nodeOf(pod), pod);
      for (const pod of pods.filter(serves)) lagging.delete(nodeOf(pod));
      return lagging.size === 0;
    })
    .catch((cause) => {
      throw cause instanceof WaitError && lagging.size > 0 ? new KeelsonError([...lagging].map(failure)) : cause;
    });
}
