import { expect, test } from 'vitest';
import { awaitProxies } from '../../../src/distros/kubeadm/proxy-start.js';
import { WaitError } from '../../../src/util/wait.js';

const UNREAD = 'services have not yet been read at least once, cannot construct envvars';

const podOn = (nodeName, state, metadata = {}) => ({
  metadata: { name: `kube-proxy-${nodeName}`, ...metadata },
  spec: { nodeName },
  status: { phase: 'Pending', containerStatuses: [{ state }] },
});
const running = (node, metadata = {}) => podOn(node, { running: {} }, metadata);
const held = (node) => podOn(node, { waiting: { reason: 'CreateContainerConfigError', message: UNREAD } });
function unplaced(node) {
  const nodeSelectorTerms = [{ matchFields: [{ key: 'metadata.name', operator: 'In', values: [node] }] }];
  const nodeAffinity = { requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms } };
  return { metadata: { name: 'kube-proxy-new' }, spec: { affinity: { nodeAffinity } }, status: { phase: 'Pending' } };
}
const daemonSet = (currentNumberScheduled) => [{ status: { currentNumberScheduled, desiredNumberScheduled: 2 } }];

/** Plays the states that the API goes through, and resolves to how many of each kind were waited for. */
async function wait({ pods, sets = [daemonSet(2)], enabled = true }) {
  const seen = { sets: 0, pods: 0 };
  async function until(path, { what, seconds }, look) {
    const [kind, states] = path.includes('daemonsets') ? ['sets', sets] : ['pods', pods];
    seen[kind] = states.findIndex((state) => look(state)) + 1;
    if (seen[kind] === 0) throw new WaitError(what, seconds, undefined);
  }
  await awaitProxies({ api: { until }, cluster: { spec: { kubeProxy: { enabled } } } }, [
    { name: 'cp1' },
    { name: 'w1' },
  ]);
  return seen;
}

test.each([
  ['a kubelet that has not read the Services', [[held('cp1')]]],
  ['the scheduler', [[unplaced('cp1')]]],
  ['a pod that is being replaced', [[running('cp1', { deletionTimestamp: 'now' })], [], [unplaced('cp1')]]],
])('the end of a run waits for %s', async (_, earlier) => {
  const pods = [...earlier, [running('cp1')]].map((state) => [...state, running('w1')]);
  expect((await wait({ pods })).pods).toBe(pods.length);
});

test('it waits for a pod that is not made yet', async () => {
  expect(await wait({ sets: [daemonSet(1), daemonSet(2)], pods: [[]] })).toEqual({ sets: 2, pods: 1 });
});

test.each([
  ['a host that the run left out', { pods: [[running('cp1'), running('w1'), held('w2'), unplaced('w3')]] }, 1],
  ['a node that the DaemonSet does not select', { pods: [[running('cp1')]] }, 1],
  ['a DaemonSet that was deleted', { sets: [[]], pods: [[]] }, 1],
  ['a cluster without kube-proxy', { enabled: false, pods: [[held('cp1')]] }, 0],
])('it does not wait for %s', async (_, states, looks) => {
  expect((await wait(states)).pods).toBe(looks);
});

test('a kube-proxy that never starts is named with its node and cause', async () => {
  await expect(wait({ pods: [[held('cp1'), running('w1')]] })).rejects.toMatchObject({
    findings: [{ id: 'system-pod-failing', host: 'cp1', evidence: `CreateContainerConfigError ${UNREAD}` }],
  });
});
