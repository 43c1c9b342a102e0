import { expect, test } from 'vitest';
import { CommandError } from '../../../src/remote/remote.js';

const FOOTER = 'To see the stack trace of this error execute with --v=5 or higher';

test.each([
  ['the last line', 'starting\nerror: no route\n'],
  ["the line above kubeadm's footer", `starting\nerror: no route\n${FOOTER}\n`],
])('the reason of a failed command is %s', (_, output) => {
  const failure = new CommandError('w1', 'kubeadm join', 1, output);
  expect(failure.message).toBe('A command on w1 ended with status 1. error: no route');
  expect(failure.output).toBe(output);
});
