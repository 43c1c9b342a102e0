import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { scratch } from '../config/support.js';
import { useCli } from './support.js';

const keelson = useCli();

/** Node.js's own modules have chosen their platform by then, so only Keelson sees the other one. */
const on = (platform) => ({
  NODE_OPTIONS: `--import=data:text/javascript,Object.defineProperty(process,'platform',{value:'${platform}'})`,
});

function ended(words, scene) {
  const { status, stdout, sshCalls } = keelson(`--json ${words}`, scene);
  const errors = JSON.parse(stdout).findings.filter(({ severity }) => severity === 'error');
  return { status, sshCalls, ids: errors.map(({ id }) => id) };
}

test.each(['apply --yes', 'check', 'bundle verify bundle'])('on Windows, `keelson %s` is refused', (words) => {
  expect(ended(words, { env: on('win32') })).toEqual({ status: 2, sshCalls: '', ids: ['platform-unsupported'] });
});

test('on Windows, a file can be validated', () => {
  expect(ended('validate', { env: on('win32') })).toMatchObject({ status: 0, ids: [] });
});

test('`keelson check` reports a Helm that does not run', () => {
  const bin = scratch();
  writeFileSync(join(bin, 'helm'), '#!/bin/sh\necho No version is set >&2; exit 126\n', { mode: 0o755 });
  const PATH = [bin, fileURLToPath(new URL('bin', import.meta.url)), process.env.PATH].join(':');
  expect(ended('check', { file: { network: { cni: 'flannel' } }, env: { PATH } })).toMatchObject({
    status: 1,
    ids: ['program-broken'],
  });
});
