import { expect, test } from 'vitest';
import { SUDO_PROMPT } from '../../../src/remote/protocol.js';
import { loginFailure } from '../../../src/remote/ssh-errors.js';

const failure = (output) => loginFailure('w1', 'w1 (192.0.2.21)', output);

test.each([
  ['host-key-changed', /--replace w1/, '@    WARNING: REMOTE HOST IDENTIFICATION HAS CHANGED!     @'],
  ['host-key-changed', /--replace w1/, 'Host key verification failed.\r\n'],
  ['host-key-changed', /--replace w1/, 'IDENTIFICATION HAS CHANGED!\nops@w1: Permission denied (password).'],
  ['ssh-auth-failed', /ssh\.user/, 'ops@192.0.2.21: Permission denied (publickey,password).'],
  ['ssh-auth-failed', /ssh\.user/, 'Received disconnect from 192.0.2.21 port 22:2: Too many authentication failures'],
  ['sudo-password-wrong', /Correct the secret/, `${SUDO_PROMPT}Sorry, try again.\n${SUDO_PROMPT}`],
  ['sudo-password-missing', /Set `ssh\.sudoPassword/, 'sudo: a password is required'],
  ['sudo-refused', /as root/, 'ops is not in the sudoers file.'],
  ['sudo-refused', /as root/, "Sorry, user ops is not allowed to execute '/usr/bin/sh' as root on w1."],
  ['sudo-refused', /requiretty/, 'sudo: sorry, you must have a tty to run sudo'],
  ['sudo-refused', /as root/, 'sh: 1: exec: sudo: not found'],
  ['sudo-password-missing', /Set `ssh\.sudoPassword/, 'sudo-rs: interactive authentication is required'],
  ['sudo-password-missing', /Set `ssh\.sudoPassword/, 'sudo: interactive authentication is required'],
  ['sudo-password-missing', /Set `ssh\.sudoPassword/, 'sudo-rs: Interaction is required'],
  ['sudo-password-wrong', /Correct the secret/, 'sudo: Authentication failed, try again.'],
  ['sudo-password-wrong', /Correct the secret/, 'sudo-rs: Maximum 1 incorrect authentication attempts'],
  ['sudo-password-wrong', /Correct the secret/, 'sudo: Incorrect authentication attempt'],
  ['sudo-refused', /as root/, "sudo-rs: I'm sorry ops. I'm afraid I can't do that"],
  ['ssh-config-invalid', /Correct the file/, 'ssh_config: line 2: Bad configuration option: prot'],
  ['host-unreachable', /powered on/, 'ssh: connect to host 192.0.2.21 port 22: Connection refused'],
  ['host-unreachable', /powered on/, 'ssh: Could not resolve hostname w1.example: Name or service not known'],
  ['host-unreachable', /powered on/, ''],
])('%s, fixed by %s: %j', (id, fix, output) => {
  expect(failure(output)).toMatchObject({
    id,
    severity: 'error',
    host: 'w1',
    message: expect.stringContaining('w1 (192.0.2.21)'),
    fix: expect.stringMatching(fix),
  });
});

test("the evidence is the last three lines, without Keelson's own prompt", () => {
  expect(failure(`banner\none\r\n\ntwo\n${SUDO_PROMPT}three\n`).evidence).toBe('one\ntwo\nthree');
});

test('nor is the prompt of sudo-rs in the evidence', () => {
  const prompt = `[sudo: ${SUDO_PROMPT}] Password: `;
  expect(failure(`${prompt}sudo: Authentication failed, try again.\n${prompt}`).evidence).toBe(
    'sudo: Authentication failed, try again.',
  );
});
