import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Redactor } from '../../../src/remote/redact.js';
import { lastLines } from '../../../src/util/text.js';
import { awkwardText, SEEDED } from './support.js';

function knowing(...secrets) {
  const redactor = new Redactor();
  for (const secret of secrets) redactor.add(secret);
  return redactor;
}

test('a known secret goes wherever it stands, whatever characters it has', () => {
  const goes = (middle, around) => {
    const secret = `<${middle}>`;
    expect(knowing(secret).clean([around, around, around].join(secret))).toBe(
      [around, around, around].join('[redacted]'),
    );
  };
  fc.assert(fc.property(awkwardText, awkwardText, goes), SEEDED);
});

test.each([
  ['horse', 'correct-horse-battery'],
  ['correct-horse-battery', 'horse'],
])('a secret inside another leaves nothing of either: %s, then %s', (...secrets) => {
  expect(knowing(...secrets).clean('a correct-horse-battery, a horse')).toBe('a [redacted], a [redacted]');
});

test.each([
  ['a\n-----BEGIN RSA PRIVATE KEY-----\nAAAA\n-----END RSA PRIVATE KEY-----\nb', 'a\n[redacted]\nb'],
  ['cut short: -----BEGIN PRIVATE KEY-----\nAAAA', 'cut short: [redacted]'],
  ['--token abcdef.0123456789abcdef --v=2', '--token abcdef.[redacted] --v=2'],
  ['    client-key-data: QUFBQQ==', '    client-key-data: [redacted]'],
  ['- name: key1\n  secret: QUFBQQ==', '- name: key1\n  secret: [redacted]'],
  ['-  password = "two words"\n-  username = "ops"', '-  password = [redacted]\n-  username = "ops"'],
  ['auth = "b3BzOnB3"\nidentitytoken = "abc"', 'auth = [redacted]\nidentitytoken = [redacted]'],
  ['Environment=REGISTRY_PASSWORD=hunter2', 'Environment=REGISTRY_PASSWORD=[redacted]'],
  ['"Password": "hunter2"', '"Password": [redacted]'],
  ['http://ops:p@ss@proxy.example:3128/', 'http://ops:[redacted]@proxy.example:3128/'],
])('%j is recognised by its shape', (text, cleaned) => {
  expect(knowing().clean(text)).toBe(cleaned);
});

test.each([
  '-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----',
  'https://192.0.2.11:6443/readyz',
  'sudo: a password is required',
  `registry.example/pause@sha256:${'ab'.repeat(32)}`,
])('%j is left readable', (text) => {
  expect(knowing().clean(text)).toBe(text);
});

test('a secret that the cutting of a long line has split shows no part', () => {
  const before = '- '.repeat(195);
  const cut = lastLines(`${before}correct-horse-battery\nnext`, 2);
  expect(knowing('correct-horse-battery').clean(cut)).toBe(`${before}[redacted]…\nnext`);
});
