import { expect, test } from 'vitest';
import { useCli } from './support.js';

const keelson = useCli();
const DOWN = { refusal: 'ssh: connect to host 192.0.2.11 port 22: Connection refused' };
const PASSWORD = { ssh: { user: 'ops', sudoPassword: { env: 'OPS_PASSWORD' } } };

/** JSON.parse throws on anything before or after the one document. */
function json(words, scene = {}) {
  const result = keelson(`--json ${words}`, scene);
  const document = JSON.parse(result.stdout);
  const errors = document.findings.filter(({ severity }) => severity === 'error').map(({ id }) => id);
  return { ...result, document, errors };
}

test.each([
  ['', 'usage', {}, {}],
  ['aply', 'usage', {}, {}],
  ['plan --chek', 'usage', {}, {}],
  ['validate', 'invalid-name', { name: 'Not A Name' }, { config: null }],
  ['status -f absent.yaml', 'file-not-found', {}, { hosts: [] }],
  ['plan --replace w9', 'unknown-host', {}, { steps: [] }],
  ['bundle verify', 'usage', { artifacts: {} }, {}],
  ['apply', 'bundle-missing', { artifacts: { bundle: 'absent' } }, { steps: [] }],
])('`keelson %s` exits 2 with %s before any host is contacted', (words, id, file, document) => {
  expect(json(words, { file })).toMatchObject({ status: 2, errors: [id], document, sshCalls: '' });
});

test.each([
  ['plan --check', { steps: [] }],
  ['apply --yes', { steps: [], outcome: 'failed' }],
  ['status', { hosts: [{ name: 'cp1', reachable: false, ready: false, version: null }] }],
  ['kubeconfig', {}],
  ['check', {}],
])('`keelson %s` exits 1 when the host is down', (words, document) => {
  const errors = expect.arrayContaining(['host-unreachable']);
  expect(json(words, DOWN)).toMatchObject({ status: 1, errors, document });
});

test.each([
  ['plan', 0, []],
  ['plan --check', 3, []],
  ['apply', 2, ['consent-required']],
])('`keelson %s` on a bare host shows steps, only reads, and exits %i', (words, status, errors) => {
  const result = json(words);
  expect(result).toMatchObject({ status, errors });
  expect(result.document.steps).toContainEqual(
    expect.objectContaining({ id: 'etcd:cp1', host: 'cp1', summary: expect.any(String), disruptive: false }),
  );
  expect(result.sshCalls.match(/ -T host /g)).toHaveLength(1);
});

test.each([{}, { artifacts: {}, network: {} }])('`keelson check` passes a bare host, given %j', (file) => {
  expect(json('check', { file })).toMatchObject({ status: 0, errors: [] });
});

test('`keelson validate` exits 0, with secrets still as references', () => {
  const result = json('validate', { file: PASSWORD, env: { OPS_PASSWORD: 'correct-horse' } });
  expect(result).toMatchObject({ status: 0, document: { config: PASSWORD }, sshCalls: '' });
});

test('a password is in no argument, and in no output even if the host repeats it', () => {
  const env = { OPS_PASSWORD: 'correct-horse' };
  const result = json('plan', { file: PASSWORD, env, refusal: 'correct-horse\nSorry, try again.' });
  expect(result.errors).toContain('sudo-password-wrong');
  expect(JSON.stringify(result)).not.toContain('correct-horse');
});

test('without --json, a failure goes to standard error with its fix', () => {
  const stderr = expect.stringMatching(/\[host-unreachable\]\n.*Connection refused\n {2}fix: /);
  expect(keelson('plan', DOWN)).toMatchObject({ status: 1, stdout: '', stderr });
});

test.each([
  ['--password=swordfish', '--password'],
  ['-pswordfish', '-p'],
])('the unknown option %s is named without its value', (option, named) => {
  expect(json(`plan ${option}`).document.findings[0].message).toBe(`unknown option '${named}'`);
});
