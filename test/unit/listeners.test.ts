import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { listeners } from '../../src/facts/network.js';

const line = (port, ...programs) => {
  const users = programs.map((program) => `("${program}",pid=7,fd=3)`).join();
  return `LISTEN 0 128 192.0.2.11:${port} 0.0.0.0:* ${users && `users:(${users})`}`;
};

/** Runs the fact's own script against an `ss` that prints the next listing at each call. */
function read(...listings) {
  const cwd = mkdtempSync(join(tmpdir(), 'keelson-ss-'));
  onTestFinished(() => rmSync(cwd, { recursive: true }));
  for (const [index, lines] of listings.entries())
    writeFileSync(join(cwd, `listing-${index}`), ['State Recv-Q Send-Q', ...lines, ''].join('\n'));
  const ss = 'ss() { set -- listing-*; cat "$1" && rm "$1"; }';
  const output = execFileSync('sh', ['-ec', `${ss}\n${listeners.command.text}`], { cwd, encoding: 'utf8' });
  return listeners.parse(output).map(({ port, program }) => [port, program]);
}

test.each([
  ['ports with programs are listed once', [[line(22, 'sshd')]], [[22, 'sshd']]],
  [
    'a port that opened during the listing gets its program',
    [[line(10250)], [line(10250, 'keelson-probe')]],
    [[10250, 'keelson-probe']],
  ],
  ['one that has closed again is left out', [[line(22, 'sshd'), line(10250)], [line(22, 'sshd')]], [[22, 'sshd']]],
  [
    'one that opens during the second listing is left out',
    [[line(2049)], [line(2049), line(10250)]],
    [[2049, undefined]],
  ],
  ['a probe is known beside its child', [[line(6443, '(activate)', 'keelson-probe')]], [[6443, 'keelson-probe']]],
])('%s', (_, listings, expected) => {
  expect(read(...listings)).toEqual(expected);
});
