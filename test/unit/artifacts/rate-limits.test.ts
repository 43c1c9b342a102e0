import { expect, test, vi } from 'vitest';
import { OnlineSource } from '../../../src/artifacts/online.js';
import { setFaults } from '../../support/releases.js';
import { failureOf, site } from './support.js';

vi.mock('node:timers/promises', async (original) => ({ ...(await original()), setTimeout: async () => {} }));

const LASTING = Array(6).fill(429);
const PAUSE = { programs: [], images: [{ component: 'pause' }] };

test.each([
  ['/runc.amd64', { programs: [{ component: 'runc', name: 'runc' }], images: [] }],
  ['/manifests/3.10.1', PAUSE],
])('a lasting 429 for %s says to wait', async (path, demand) => {
  const { root, cluster } = await site();
  setFaults(root, { [path]: LASTING });
  expect(await failureOf(new OnlineSource(cluster(), {}).cover([{ arch: 'amd64', ...demand }]))).toMatchObject([
    { id: 'download-rate-limited', fix: expect.stringMatching(/^Wait/), evidence: expect.stringContaining('429') },
  ]);
});

test("this machine's rate limit does not stop hosts that pull for themselves", async () => {
  const { root, cluster } = await site();
  const source = new OnlineSource(cluster(), {}, true);
  await source.cover([{ arch: 'amd64', ...PAUSE }]);
  setFaults(root, { [source.manifest.images[0].digest]: LASTING });
  expect(await source.prepare({ ...source.manifest, pulled: [] })).toMatchObject([
    { id: 'download-rate-limited', severity: 'warning' },
  ]);
});
