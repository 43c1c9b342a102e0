import { expect, test } from 'vitest';
import type { KubeClient } from '../../../src/kube/client.js';
import { localVolumes } from '../../../src/kube/volumes.js';

const HOSTNAME = 'kubernetes.io/hostname';

async function holdersOf(terms: Record<string, string[]>[], claimed = true): Promise<string[]> {
  const nodeSelectorTerms = terms.map((term) => ({
    matchExpressions: Object.entries(term).map(([key, values]) => ({ key, operator: 'In', values })),
  }));
  const claimRef = claimed ? { namespace: 'shop', name: 'data' } : undefined;
  const volume = { metadata: { name: 'pv1' }, spec: { claimRef, nodeAffinity: { required: { nodeSelectorTerms } } } };
  const found = await localVolumes({ list: async () => [volume] } as unknown as KubeClient);
  return ['w1', 'w2'].filter((node) => found.has(node));
}

test.each<[string, Record<string, string[]>[], string[]]>([
  ['its hostname', [{ [HOSTNAME]: ['w1'] }], ['w1']],
  ['its hostname and its OS', [{ [HOSTNAME]: ['w1'], 'kubernetes.io/os': ['linux'] }], ['w1']],
  ["a driver's node and rack", [{ 'disk.example.net/rack': ['default'], 'disk.example.net/node': ['w2'] }], ['w2']],
  ['one node in two terms', [{ [HOSTNAME]: ['w1'] }, { [HOSTNAME]: ['w1'], tier: ['fast'] }], ['w1']],
  ['either of two nodes', [{ [HOSTNAME]: ['w1', 'w2'] }], []],
  ['one node in each term', [{ [HOSTNAME]: ['w1'] }, { [HOSTNAME]: ['w2'] }], []],
  ['a zone', [{ 'topology.kubernetes.io/zone': ['w1'] }], []],
  ['nothing', [], []],
])('who alone holds a volume that is bound to %s', async (_, terms, holders) => {
  expect(await holdersOf(terms)).toEqual(holders);
});

test('a volume without a claim holds nobody back', async () => {
  expect(await holdersOf([{ [HOSTNAME]: ['w1'] }], false)).toEqual([]);
});
