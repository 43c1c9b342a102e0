import { EventEmitter } from 'node:events';
import { expect, test } from 'vitest';
import { outliveReaders } from '../../../src/cli/output.js';

test.each([
  ['stdout', 'EPIPE', false],
  ['stderr', 'EPIPE', false],
  ['stderr', 'EIO', false],
  ['stdout', 'ENOSPC', true],
] as const)('whether a write to %s that fails with %s ends the process: %s', (name, code, ends) => {
  const streams = { stdout: new EventEmitter(), stderr: new EventEmitter() };
  outliveReaders(streams.stdout, streams.stderr);
  const fail = () => streams[name].emit('error', Object.assign(new Error(code), { code }));
  if (ends) expect(fail).toThrow(code);
  else expect(fail).not.toThrow();
});
