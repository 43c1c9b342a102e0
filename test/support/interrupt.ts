import { expect } from 'vitest';
import { applyToReady, eventually, on, startApply } from './cluster.js';

/** Kills Keelson while a job of its runs on a host. The job is frozen meanwhile, so the moment is not left to chance. */
export async function killDuring(lab, host, job) {
  const unit = `keelson-job-${job}.service`;
  const freeze = `until pid=$(pgrep -f '^kubeadm .*/run/keelson/${job}.yaml') && kill -STOP $pid; do sleep 0.01; done`;
  const run = startApply(lab);
  const failed = run.ended.then(({ stdout }) => Promise.reject(new Error(`apply ended before ${job}:\n${stdout}`)));
  await Promise.race([on(lab, host, freeze), failed]);
  await run.kill('SIGKILL');
  expect(await on(lab, host, `systemctl show -P ActiveState ${unit}`)).toBe('activating');
  return {
    /** The next run must wait for the job, which goes on only once that run holds the host's lock. */
    async survives() {
      await eventually(() => on(lab, host, 'flock -n /run/keelson.lock true'), 60);
      const locked = 'while flock -n /run/keelson.lock true; do sleep 0.1; done';
      const [result] = await Promise.all([
        applyToReady(lab),
        on(lab, host, `${locked}; sleep 1; systemctl kill -s CONT ${unit}`),
      ]);
      return result;
    },
    async dies() {
      await on(lab, host, `systemctl kill -s KILL ${unit}`);
      return applyToReady(lab);
    },
  };
}
