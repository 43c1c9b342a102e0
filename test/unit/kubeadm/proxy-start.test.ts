import { expect, onTestFinished, test, vi } from 'vitest';
import { awaitProxies } from '../../../src/distros/kubeadm/proxy-start.js';

const UNREAD = 'services have not yet been read at least once, cannot construct envvars';

const podOn = (nodeName, state, restartCount = 0, metadata = {}) => ({
  metadata: { name: `kube-proxy-${nodeName}`, ...metadata },
  spec: { nodeName },
  status: { phase: 'Running', containerStatuses: [{ state, restartCount }] },
});
const running = (node, restarts = 0) => podOn(node, { running: {} }, restarts);
const ending = (node) => podOn(node, { running: {} }, 0, { deletionTimestamp: 'now' });
const held = (node) => podOn(node, { waiting: { reason: 'CreateContainerConfigError', message: UNREAD } });
const unplaced = { metadata: { name: 'kube-proxy-new' }, spec: {}, status: { phase: 'Pending' } };

/** Shows one state at each look, beside a healthy w1, and resolves to the looks taken. Time is up after the last. */
async function wait(states, { wanted = 2, enabled = true, listening = true } = {}) {
  let looks = 0;
  const clock = vi.spyOn(performance, 'now').mockImplementation(() => (looks < states.length ? 0 : 1e9));
  onTestFinished(() => clock.mockRestore());
  const run = {
    cluster: { spec: { kubeProxy: { enabled } } },
    signal: new AbortController().signal,
    remote: () => ({ run: async () => (listening ? 'yes\n' : '') }),
    api: {
      find: async () => (wanted ? { status: { desiredNumberScheduled: wanted } } : undefined),
      list: async () => [...states[looks++], running('w1')],
    },
  };
  await awaitProxies(run, [{ name: 'cp1' }, { name: 'w1' }]);
  return looks;
}

test.each([
  ['a kubelet that has not read the Services', [[held('cp1')]]],
  ['a pod that is not made or placed yet', [[], [unplaced]]],
  ['a pod that is being replaced', [[ending('cp1')], [], [unplaced]]],
])('the end of a run waits for %s', async (_, earlier) => {
  expect(await wait([...earlier, [running('cp1')]])).toBe(earlier.length + 1);
});

test.each([
  ['hosts that the run left out', [[running('cp1'), held('w2'), unplaced]], { wanted: 5 }, 1],
  ['a pod that has restarted and serves', [[running('cp1', 2)]], {}, 1],
  ['a node that the DaemonSet no longer selects', [[ending('cp1')], []], { wanted: 1 }, 2],
  ['a DaemonSet that was deleted', [[]], { wanted: 0 }, 1],
  ['a cluster without kube-proxy', [[held('cp1')]], { enabled: false }, 0],
])('it is not held up by %s', async (_, states, options, looks) => {
  expect(await wait(states, options)).toBe(looks);
});

test.each([
  [`CreateContainerConfigError ${UNREAD}`, [held('cp1')], 'pod kube-proxy-cp1'],
  ['Restarts: 4', [running('cp1', 4)], 'pod kube-proxy-cp1'],
  ['Restarts: 5', [podOn('cp1', { terminated: { exitCode: 1 } }, 5)], 'pod kube-proxy-cp1'],
  ['Terminating', [ending('cp1')], 'pod kube-proxy-cp1'],
  ['No pod is placed on it.', [unplaced], 'daemonset kube-proxy'],
])('a kube-proxy that never serves is named with its node: %s', async (evidence, pods, described) => {
  await expect(wait([pods], { listening: false })).rejects.toMatchObject({
    findings: [{ id: 'system-pod-failing', host: 'cp1', evidence, fix: expect.stringContaining(described) }],
  });
});
