import { describe, expect, test } from 'vitest';
import {
  applyToReady,
  causesOf,
  editFile,
  expectNoSteps,
  on,
  stepsOf,
  useLab,
  withFile,
} from '../../support/cluster.js';

describe('certificates of one control plane with an etcd host of its own', () => {
  const lab = useLab({ controlPlanes: 1, workers: 1 });
  const peer = () => on(lab, 'w1', 'cat /etc/kubernetes/pki/etcd/peer.crt');

  test('are renewed with their CAs, as a stated outage', async () => {
    await editFile(lab, ({ hosts }) => {
      hosts[0].roles = ['control-plane', 'worker'];
      hosts[1].roles = ['etcd'];
    });
    await applyToReady(lab);
    const before = await peer();
    const shorten = (spec) => Object.assign(spec, { certificates: { lifetime: '100d' } });
    const { json } = await withFile(lab, shorten, () => lab.keelson(['certs', 'renew', '--ca', '--yes', '--json']));
    expect(json.outcome, JSON.stringify(json.findings)).toBe('applied');
    expect(json.findings.map(({ id }) => id)).toContain('planned-outage');
    expect(await peer()).not.toBe(before);
  });

  test("the etcd host's timer renews what is due, and restarts nothing", async () => {
    const [before, pid] = [await peer(), await on(lab, 'w1', 'pgrep -x etcd')];
    await on(lab, 'w1', 'systemctl start keelson-renewal.service');
    expect([(await peer()) === before, await on(lab, 'w1', 'pgrep -x etcd')]).toEqual([false, pid]);
    expect(causesOf(await lab.keelson(['status', '--json']))).toEqual([]);
  });

  test('autoRenew: false takes the timer away', async () => {
    await editFile(lab, (spec) => Object.assign(spec, { certificates: { autoRenew: false } }));
    expect(stepsOf(await applyToReady(lab))).toContain('renewal-timer:w1');
    expect(await on(lab, 'w1', "systemctl list-timers --no-legend 'keelson*'; find /etc -name '*renewal*'")).toBe('');
    await expectNoSteps(lab);
  });
});
