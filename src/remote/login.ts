import { error, KeelsonError } from '../findings.js';
import { scaled } from '../util/time-scale.js';
import { asRoot, passwordLine, SUDO_PROMPT } from './protocol.js';
import { loginFailure } from './ssh-errors.js';
import type { Channel, Sudo } from './transport.js';

const READY = 'keelson-ready';
const LOGIN_SECONDS = 30;

export const missingSsh = () =>
  new KeelsonError(error('ssh-missing', 'The `ssh` program was not found.', 'Install the OpenSSH client.'));

/** Proves that the user can become root, then idles until its input closes, as it does when Keelson dies. */
export const idleAsRoot = (sudo: Sudo): string => asRoot(sudo, `sh -c "echo ${READY}; exec cat >/dev/null"`);

/** Waits until `idleAsRoot` runs. A wrong sudo password is tried once only, since more tries lock accounts. */
export function loggedIn(channel: Channel, sudo: Sudo, host: string, subject: string): Promise<void> {
  channel.stdin.write(passwordLine(sudo));
  return new Promise<void>((resolve, reject) => {
    let [stdout, stderr] = ['', ''];
    const fail = (more = '') => {
      clearTimeout(limit);
      channel.stdin.end();
      channel.kill();
      reject(new KeelsonError(loginFailure(host, subject, stderr + more)));
    };
    const seconds = scaled(LOGIN_SECONDS);
    const limit = setTimeout(() => fail(`No shell after ${seconds} s.`), seconds * 1000);
    channel.stdout.on('data', (chunk) => {
      stdout += chunk;
      if (!stdout.includes(READY)) return;
      clearTimeout(limit);
      resolve();
    });
    channel.stderr.on('data', (chunk) => {
      stderr = (stderr + chunk).slice(-20_000);
      if (stderr.split(SUDO_PROMPT).length > 2) fail('\nsudo: incorrect password');
    });
    channel.on('error', () => reject(missingSsh())).on('close', () => fail());
  });
}
