import { expect, test } from 'vitest';
import { FAULTS } from '../chaos/faults.js';
import { OPERATIONS } from '../chaos/operations.js';
import { scheduleOf } from '../chaos/schedule.js';

const roundsOf = (clusters) =>
  clusters.flatMap(({ rounds }) => rounds.map(({ operation, fault }) => `${fault} in ${operation}`));

test.each(['1', '2', '3', 'any words'])('with the seed %s, every operation meets every fault', (seed) => {
  const clusters = scheduleOf(seed);
  expect(new Set(roundsOf(clusters)).size).toBe(Object.keys(FAULTS).length * Object.keys(OPERATIONS).length);
  for (const { rounds } of clusters) expect(rounds.findLastIndex(({ operation }) => operation === 'install')).toBe(0);
});

test('a shorter campaign is the beginning of the whole one', () => {
  expect(roundsOf(scheduleOf('1', 11))).toEqual(roundsOf(scheduleOf('1')).slice(0, 11));
});
