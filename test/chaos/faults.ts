import { expect } from 'vitest';
import { fillDisk } from './disks.js';

const controlled = (harm, heal) => async (lab, host) => {
  await lab.control(harm, host);
  return () => lab.control(heal, host);
};

/** Each strikes, and gives the way to heal it if it lasts. */
export const FAULTS = {
  kill: async (_lab, _host, run) => void (await run.kill('SIGKILL')),
  // Its own session goes too, which shows that the others did.
  'drop-ssh': async (lab, host) =>
    void expect(await lab.ssh(host, 'echo in; sleep 0.2; pkill -KILL sshd-session; sleep 5')).toMatchObject({
      code: 255,
      stdout: 'in\n',
    }),
  'power-off': controlled('stop', 'start'),
  partition: controlled('cut', 'heal'),
  'full-disk': async (lab, host) => fillDisk(lab, host),
};
