import { expect } from 'vitest';
import { becomesHealthy, causesOf, eventually, objects } from './cluster.js';
import { expectKept, startWriter } from './writer.js';

const UNDO = { stop: 'start', cut: 'heal' };

/** Takes a control plane away from under a client that is connected to it, and brings it back. */
export async function survivesLossOf(lab, victim, fault) {
  const survivor = ['--context', `lab@${victim === 'cp1' ? 'cp2' : 'cp1'}`];
  const readiness = async () =>
    Object.fromEntries(
      (await objects(lab, ...survivor, 'nodes')).map(({ metadata, status }) => {
        const ready = status.conditions.find(({ type }) => type === 'Ready');
        return [metadata.name, `${ready.status} since ${ready.lastTransitionTime}`];
      }),
    );
  const before = await readiness();
  const writer = await startWriter(lab, { from: 'w1', via: victim });
  try {
    await lab.control(fault, victim);
    await writer.goesOn();
    expect(writer.connections()).toBeGreaterThan(1);

    const status = await lab.keelson(['status', '--json']);
    expect(status.code).toBe(1);
    expect(causesOf(status)).toEqual([`${victim}: host-unreachable`]);
    expect(status.json.hosts.filter(({ ready }) => !ready)).toMatchObject([{ name: victim, reachable: false }]);

    // Once the victim's Node has timed out, any other that had lost the API would have too.
    await eventually(async () => expect((await readiness())[victim]).toMatch(/^Unknown/));
    await writer.goesOn();
    expect(await readiness()).toEqual({ ...before, [victim]: expect.any(String) });
  } finally {
    const { acknowledged } = await writer.stop();
    await lab.control(UNDO[fault], victim);
    await expectKept(lab, acknowledged, ...survivor);
  }
  await becomesHealthy(lab);
}
