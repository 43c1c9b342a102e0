import { execFileSync } from 'node:child_process';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { quote, sh } from '../../../src/remote/shell.js';
import { awkwardText, SEEDED } from './support.js';

const run = (script) => execFileSync('/bin/sh', ['-c', script.text], { encoding: 'utf8' });
const words = fc.array(awkwardText, { minLength: 1, maxLength: 5 });
const printed = (list) => list.map((word) => `${word}\0`).join('');

test('each string of a list reaches the command as one word, unchanged', () => {
  fc.assert(
    fc.property(words, (list) => void expect(run(sh`printf '%s\\0' ${list}`)).toBe(printed(list))),
    { ...SEEDED, examples: [[['']], [['~', '*', '#', 'a=b']]] },
  );
});

test('a script survives being an argument of another', () => {
  const nested = (list) => sh`sh -c ${sh`sh -c ${sh`printf '%s\\0' ${list}`.text}`.text}`;
  fc.assert(
    fc.property(words, (list) => void expect(run(nested(list))).toBe(printed(list))),
    SEEDED,
  );
});

test('every ASCII character survives as a word of its own', () => {
  const all = Array.from({ length: 127 }, (_, i) => String.fromCharCode(i + 1));
  expect(all.map(quote).join(' ')).toContain(`';'`);
  expect(run(sh`printf '%s\\0' ${all}`)).toBe(printed(all));
});

test.each([
  ['plain words stay readable', sh`echo ${'/etc/a.conf'} ${6443}`, 'echo /etc/a.conf 6443'],
  ['an assignment is only a word', sh`${'A=b'}`, `'A=b'`],
  ['scripts take a line each', sh`${[sh`echo a`, sh`echo b`]}`, 'echo a\necho b'],
  ['false and undefined vanish, and zero does not', sh`echo ${false}${undefined}${0}`, 'echo 0'],
  ["only the source's indentation goes", sh`echo a\n    echo ${'b\n  c'}`, `echo a\necho 'b\n  c'`],
])('%s', (_, script, text) => {
  expect(script.text).toBe(text);
});

test('NUL is refused, since a shell would drop it silently', () => {
  expect(() => quote('a\0b')).toThrow(/NUL/);
});
