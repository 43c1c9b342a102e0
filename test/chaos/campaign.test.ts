import { cp } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, test } from 'vitest';
import { startLab } from '../support/lab.js';
import { diceOf } from './dice.js';
import { giveOwnDisks, takeDisksAway } from './disks.js';
import { OLD } from './operations.js';
import { playRound } from './round.js';
import { DRAWN_ROUNDS, scheduleOf } from './schedule.js';

const SEED = process.env.KEELSON_CHAOS_SEED ?? '1';
// `all` has to be asked for, since a machine has restarted under its later rounds: see docs/verification.md.
const ROUNDS = process.env.KEELSON_CHAOS_ROUNDS ?? `${DRAWN_ROUNDS}`;

if (!/^(?:[1-9]\d*|all)$/.test(ROUNDS))
  throw new Error('KEELSON_CHAOS_ROUNDS is neither a positive whole number nor `all`.');

for (const [position, { name, rounds }] of scheduleOf(SEED, ROUNDS === 'all' ? undefined : Number(ROUNDS)).entries()) {
  describe(name, () => {
    const world = { members: [], acknowledged: [], broken: false };
    beforeAll(async () => {
      const flags = position % 2 === 1 ? ['--jump-host'] : [];
      const lab = await startLab({ controlPlanes: 4, workers: 2, kubernetes: OLD, flags });
      // Behind a jump host, the kubeconfig's own context needs a tunnel.
      world.lab = { ...lab, kubectl: (...args) => lab.kubectl('--context', 'lab@cp1', ...args) };
      await giveOwnDisks(world.lab);
    });
    afterAll(async () => {
      if (!world.lab) return;
      takeDisksAway(world.lab);
      await world.lab.down();
    });

    for (const [index, { operation, fault }] of rounds.entries())
      test(`round ${index + 1}: ${fault} in ${operation}`, async ({ skip }) => {
        if (world.broken) skip('an earlier round failed on this cluster');
        try {
          await playRound(world, operation, fault, diceOf(`${name}, round ${index + 1}`));
        } catch (cause) {
          world.broken = true;
          const kept = join(tmpdir(), `keelson-chaos-${Date.now()}`);
          await cp(join(world.lab.dir, '.keelson', 'logs'), kept, { recursive: true });
          console.log(`The logs are in ${kept}.`);
          throw cause;
        }
      });
  });
}
