import { error, KeelsonError, messageOf } from '../findings.js';
import { WaitError, waitFor } from '../util/wait.js';
import type { KubeClient } from './client.js';
import { hasStatus } from './connection.js';
import { TEMPORARY_LABEL } from './litter.js';
import { NODES, type Node, named, type Pod } from './objects.js';

// Someone else's cordon is not Keelson's to lift.
const CORDONED = 'keelson/cordoned';
const NAMED_PODS = 10;

export interface Draining {
  seconds: number;
  signal: AbortSignal;
  /** Pods that nothing would start again are evicted too. */
  evictUnmanaged: boolean;
}

export const cordonedByKeelson = (node: Node | undefined): boolean =>
  node?.metadata.annotations?.[CORDONED] !== undefined;

const setCordon = (api: KubeClient, name: string, on: true | null) =>
  api.patch(`${NODES}/${name}`, {
    metadata: { annotations: { [CORDONED]: on && 'true' } },
    spec: { unschedulable: on },
  });

export async function uncordon(api: KubeClient, name: string): Promise<void> {
  const [node] = await api.list<Node>(named(NODES, name));
  if (cordonedByKeelson(node)) await setCordon(api, name, null);
}

const nameOf = ({ metadata }: Pod): string => `${metadata.namespace}/${metadata.name}`;
const ownerOf = ({ metadata }: Pod) => metadata.ownerReferences?.find(({ controller }) => controller)?.kind;

/** Static pods and those of DaemonSets belong to the node, and finished ones serve nobody. */
const mustLeave = (pod: Pod): boolean =>
  !['DaemonSet', 'Node'].includes(ownerOf(pod) ?? '') &&
  !['Succeeded', 'Failed'].includes(pod.status.phase ?? '') &&
  pod.metadata.labels?.[TEMPORARY_LABEL] === undefined;

const podsOn = async (api: KubeClient, name: string): Promise<Pod[]> =>
  (await api.list<Pod>(`/api/v1/pods?fieldSelector=spec.nodeName%3D${name}`)).filter(mustLeave);

/** Resolves to why the pod is still there. The client's own retries would hide a budget's refusal. */
async function evict(api: KubeClient, pod: Pod): Promise<string> {
  const { name, namespace, uid, deletionTimestamp } = pod.metadata;
  if (deletionTimestamp) return `${nameOf(pod)} is still ending.`;
  const path = `/api/v1/namespaces/${namespace}/pods/${name}/eviction`;
  const body = {
    apiVersion: 'policy/v1',
    kind: 'Eviction',
    metadata: { name, namespace },
    deleteOptions: { preconditions: { uid } },
  };
  try {
    await (await api.connection()).text({ method: 'POST', path, body });
    return `${nameOf(pod)} is still ending.`;
  } catch (cause) {
    if (!hasStatus(0, 404, 409, 429, 500, 503, 504)(cause)) throw cause;
    return `${nameOf(pod)}: ${messageOf(cause).replace(`POST ${path}: `, '')}`;
  }
}

async function empty(api: KubeClient, host: string, { seconds, signal }: Draining): Promise<void> {
  let reasons: string[] = [];
  await waitFor({ what: `the pods on ${host} to leave`, seconds, signal }, async () => {
    reasons = [];
    reasons = await Promise.all((await podsOn(api, host)).map((pod) => evict(api, pod)));
    return reasons.length === 0;
  }).catch((cause) => {
    // Without reasons, it was the client's wait for the API that ran out.
    if (!(cause instanceof WaitError) || reasons.length === 0) throw cause;
    const message = `${host} could not be drained, so it was not changed. ${reasons[0]}`;
    const fix =
      'Make room for the pods elsewhere, loosen the budget or raise `rollout.drainSeconds`. Then run it again.';
    throw new KeelsonError(
      error('drain-blocked', message, fix, { host, evidence: reasons.slice(0, NAMED_PODS).join('\n') }),
    );
  });
}

/** Moves the pods off a node as their disruption budgets allow. If that fails, the node takes pods again. */
export async function drain(api: KubeClient, host: string, options: Draining): Promise<void> {
  const unmanaged = options.evictUnmanaged ? [] : (await podsOn(api, host)).filter((pod) => !ownerOf(pod));
  try {
    if (unmanaged.length > 0) {
      const message = `${host} runs pods that nothing would start again, so it was not drained.`;
      const fix = 'Delete them, or list `unmanaged-pods` in `checks.waive`.';
      const evidence = unmanaged.slice(0, NAMED_PODS).map(nameOf).join('\n');
      throw new KeelsonError(error('unmanaged-pods', message, fix, { host, evidence }));
    }
    if (!(await api.get<Node>(`${NODES}/${host}`)).spec.unschedulable) await setCordon(api, host, true);
    await empty(api, host, options);
  } catch (cause) {
    if (!options.signal.aborted) await uncordon(api, host);
    throw cause;
  }
}
