import { diceOf } from './dice.js';
import { FAULTS } from './faults.js';

export const DRAWN_ROUNDS = 30;
// Each scaling comes twice, to add a host and then to prune it.
const LATER = [
  'scale-workers',
  'scale-workers',
  'scale-servers',
  'scale-servers',
  'reconfigure',
  'renew',
  'restore',
  'upgrade',
];
const LIFE = LATER.length + 1;

function drawn(dice, length) {
  const operations = ['install', ...dice.shuffle(LATER)].slice(0, length);
  // Dealt like cards, so that a short campaign has every fault too.
  const faults = [1, 2].flatMap(() => dice.shuffle(Object.keys(FAULTS)));
  return operations.map((operation, index) => ({ operation, fault: faults[index] }));
}

/** For each operation, one fault that it has not met yet. */
function missed(dice, played) {
  return ['install', ...dice.shuffle([...new Set(LATER)])].flatMap((operation) => {
    const met = played.filter((round) => round.operation === operation).map(({ fault }) => fault);
    const fault = dice.shuffle(Object.keys(FAULTS)).find((one) => !met.includes(one));
    return fault ? { operation, fault } : [];
  });
}

/** The rounds of each cluster: `length` by chance, or else 30 and then every pair of operation and fault that those missed. */
export function scheduleOf(seed, length) {
  const clusters = [];
  for (;;) {
    const name = `seed ${seed}, cluster ${clusters.length + 1}`;
    const [dice, played] = [diceOf(name), clusters.flatMap(({ rounds }) => rounds)];
    const left = (length ?? DRAWN_ROUNDS) - played.length;
    const rounds = left > 0 ? drawn(dice, Math.min(left, LIFE)) : length ? [] : missed(dice, played);
    if (rounds.length === 0) return clusters;
    if (rounds[0].operation !== 'install') rounds.unshift(...drawn(dice, 1));
    clusters.push({ name, rounds });
  }
}
