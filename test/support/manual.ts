// Runs the manual's commands as a reader does: from the page, at a terminal, in the cluster file's folder.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import { expect } from 'vitest';
import { CLI } from './lab.js';

const EXAMPLE_ADDRESS = /192\.0\.2\.|example\.net/;

const pageOf = (page) => readFileSync(new URL(`../../${page}`, import.meta.url), 'utf8');

/** The text with the reader's own values. No example's address may be left, since it would be contacted. */
export function filledIn(text, values = {}) {
  const filled = Object.entries(values).reduce((all, [example, own]) => all.replaceAll(example, own), text);
  expect(filled).not.toMatch(EXAMPLE_ADDRESS);
  return filled;
}

export const exampleOf = (page, values) => filledIn(pageOf(page), values);

/** The page's first fenced block that has these words. */
export function blockOf(page, words, values = {}) {
  const block = [...pageOf(page).matchAll(/^```\w+\n(.*?)^```/gms)].find(([, text]) => text.includes(words));
  expect(block, `a block with "${words}" in ${page}`).toBeDefined();
  return filledIn(block[1], values);
}

export const commandsOf = (page, words, values = {}) =>
  blockOf(page, words, values)
    .trim()
    .split(/(?<!\\)\n/);

/** A command that the page gives in running text or in a table. */
export function quoted(page, command, values = {}) {
  expect(pageOf(page)).toContain(`\`${command}\``);
  return filledIn(command, values);
}

/** Types each line and answers its question with yes. The lab's key is in an agent. Gives what each one showed. */
export async function typeIn(lab, lines, { cwd = lab.dir, env = {} } = {}) {
  const bin = join(lab.dir, 'reader');
  if (!existsSync(bin)) {
    mkdirSync(bin);
    symlinkSync(CLI, join(bin, 'keelson'));
  }
  // Not by exec: script never ends if it inherits the agent as a child.
  const terminal = ['sh', '-c', 'ssh-add -q "$0" && script -qefc "$1" /dev/null; exit $?', join(lab.dir, 'lab_key')];
  const screens = [];
  for (const line of lines) {
    const child = spawn(
      process.execPath,
      [CLI, 'lab', 'shell', '--dir', lab.dir, '--', 'ssh-agent', ...terminal, line],
      {
        cwd,
        env: { ...process.env, SHELL: '/bin/sh', PATH: `${bin}:${process.env.PATH}`, ...env },
      },
    );
    let screen = '';
    for (const stream of [child.stdout, child.stderr])
      stream.on('data', (chunk) => {
        const shown = stripVTControlCharacters(String(chunk));
        screen += shown;
        if (shown && screen.endsWith('[y/N] ')) child.stdin.write('y\n');
      });
    const [code] = await once(child, 'close');
    expect(code, `${line}\n${screen.slice(-4000)}`).toBe(0);
    screens.push(screen);
  }
  return screens;
}
