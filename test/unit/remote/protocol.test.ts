import { spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, onTestFinished, test, vi } from 'vitest';
import { fact, readerOf } from '../../../src/facts/fact.js';
import { commandLine, opening } from '../../../src/remote/protocol.js';
import { Remote } from '../../../src/remote/remote.js';
import { sh } from '../../../src/remote/shell.js';
import { localTransport } from '../../../src/remote/transport.js';
import { scratch } from '../config/support.js';
import { awkwardText, SEEDED } from './support.js';

/** With a stand-in `id` that claims root, so that sudo is never called, whoever runs the tests. */
function withoutSudo() {
  const bin = scratch();
  writeFileSync(join(bin, 'id'), '#!/bin/sh\necho 0\n', { mode: 0o755 });
  return { PATH: `${bin}:${process.env.PATH}` };
}

function local(sudo = {}) {
  const log = [];
  return { log, remote: new Remote('here', localTransport(sudo, withoutSudo()), (entry) => log.push(entry)) };
}

async function* chunks(...parts) {
  yield* parts;
}

test('any text in a script arrives unchanged', async () => {
  const { remote } = local();
  const arrives = async (text) => void expect(await remote.run(sh`printf %s ${text}`)).toBe(text);
  await fc.assert(fc.asyncProperty(awkwardText, arrives), {
    ...SEEDED,
    examples: [['@keelson-output@\n'], ['é'.repeat(200_000)]],
  });
});

test('the script gets all of its input and none of the password, which sudo may leave unread', async () => {
  const env = withoutSudo();
  const password = awkwardText.map((text) => `p${text.replaceAll('\n', '')}`);
  const arrives = async (password, parts) => {
    const remote = new Remote('here', localTransport({ password }, env), () => {});
    const digest = createHash('sha256').update(Buffer.concat(parts)).digest('hex');
    expect(await remote.run(sh`sha256sum`, { input: chunks(...parts) })).toBe(`${digest}  -\n`);
  };
  const input = fc.array(fc.uint8Array({ maxLength: 5000, size: 'max' }), { maxLength: 3 });
  await fc.assert(fc.asyncProperty(password, input, arrives), { ...SEEDED, numRuns: 50 });
});

test('a script that is cut short anywhere is not run', () => {
  const env = withoutSudo();
  const whole = opening({}, sh`printf one\nprintf two`);
  const send = (input) => {
    const { status, stdout } = spawnSync('/bin/sh', ['-c', commandLine({})], { input, env, encoding: 'utf8' });
    return { status, stdout };
  };
  expect(send(whole)).toEqual({ status: 0, stdout: 'onetwo' });
  for (let length = 0; length < whole.length; length++)
    expect(send(whole.slice(0, length))).toEqual({ status: 125, stdout: '' });
});

test('the command line, which every user can list, is the same whatever the password', () => {
  expect(commandLine({ password: 'one' }, 60)).toBe(commandLine({ password: 'two' }, 60));
});

test('a script stops at its first failure, and the error has its status and output', async () => {
  const failing = local().remote.run(sh`echo out; echo err >&2; (exit 7); echo more`);
  await expect(failing).rejects.toMatchObject({ host: 'here', status: 7, output: 'out\nerr\n', connectionLost: false });
});

test('a private script and its output stay out of the log and the error', async () => {
  const { remote, log } = local();
  const options = { shownAs: 'read the keys', privateOutput: true };
  expect(await remote.run(sh`echo s3cret`, options)).toBe('s3cret\n');
  const cause = await remote.run(sh`echo s3cret; false`, options).catch((thrown) => thrown);
  expect(cause).toMatchObject({ status: 1, command: 'read the keys' });
  expect(JSON.stringify([log, cause, cause.message])).not.toContain('s3cret');
});

test('a closed connection runs nothing', async () => {
  const { remote } = local();
  await remote.close();
  await expect(remote.run(sh`echo late`)).rejects.toMatchObject({ connectionLost: true });
});

test('facts travel as one script, and one that fails does not disturb the next', async () => {
  const { remote, log } = local();
  const raw = (script) => fact(script, String);
  const facts = { a: raw(sh`printf 'no newline'`), b: raw(sh`echo oops >&2; false`), c: raw(sh`echo last`) };
  expect(await readerOf(remote)(facts)).toEqual({ a: 'no newline', b: '', c: 'last\n' });
  expect(log).toHaveLength(1);
});

test('scripts share a shell, and leave nothing in it for the next', async () => {
  const { remote } = local();
  await expect(remote.run(sh`left=over; cd /tmp; cat; printf part; exit 3`)).rejects.toMatchObject({ output: 'part' });
  await expect(remote.run(sh`sleep 30`, { seconds: 1 })).rejects.toMatchObject({ status: 124 });
  expect(await remote.run(sh`echo "\${left-} $PWD"`)).toBe(' /\n');
});

test('a session that sshd refuses is tried again, with its input unread', async () => {
  const transport = localTransport({}, withoutSudo());
  let refusals = 2;
  const refuse = 'echo "session request failed: Session open refused by peer" >&2; exit 255';
  const start = (line) => transport.start(refusals-- > 0 ? refuse : line);
  const remote = new Remote('here', { ...transport, start }, () => {});
  expect(await remote.run(sh`cat`, { input: chunks(Buffer.from('whole')) })).toBe('whole');
});

test('a command has the scaled time to end in', async () => {
  vi.stubEnv('KEELSON_TIME_SCALE', '20');
  onTestFinished(() => void vi.unstubAllEnvs());
  expect(await local().remote.run(sh`sleep 1.5; echo ended`, { seconds: 1 })).toBe('ended\n');
});

test("the status of older uutils' timeout is understood, and the same status of a script is not mistaken for it", async () => {
  vi.stubEnv('KEELSON_TIME_SCALE', '1');
  onTestFinished(() => void vi.unstubAllEnvs());
  const env = withoutSudo();
  const uutils = '#!/bin/sh\ncommand -p timeout "$@"; status=$?; [ $status != 124 ] || status=125; exit $status\n';
  writeFileSync(join(env.PATH.split(':')[0], 'timeout'), uutils, { mode: 0o755 });
  const remote = new Remote('here', localTransport({}, env), () => {});
  await expect(remote.run(sh`sleep 600`, { seconds: 1, input: chunks() })).rejects.toThrow('ran past its time limit');
  await expect(remote.run(sh`exit 125`, { input: chunks() })).rejects.toThrow('status 125');
});
