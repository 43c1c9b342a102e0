import { existsSync, readdirSync, statSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { digestOf } from '../../../src/util/text.js';

/** A path in the directory of other projects' programs. docs/test-programs.md has its layout. */
export function programPath(...parts: string[]): string {
  const root = process.env.KEELSON_TEST_PROGRAMS;
  if (!root)
    throw new Error('Set KEELSON_TEST_PROGRAMS to a directory that is laid out as docs/test-programs.md says.');
  const path = resolve(root, ...parts);
  if (!existsSync(path)) throw new Error(`${path} is missing. docs/test-programs.md says where it comes from.`);
  return path;
}

export const versionsOf = (component: string): string[] => readdirSync(programPath(component));

/** Changes whenever a file of the release does. */
export function fingerprintOf(component: string, version: string): string {
  const directory = programPath(component, version);
  const files = readdirSync(directory, { recursive: true, encoding: 'utf8' }).sort();
  const stamps = files.map((name) => [name, statSync(join(directory, name))]);
  return digestOf(stamps.map(([name, { size, mtimeMs }]) => `${name} ${size} ${mtimeMs}`).join()).slice(7, 19);
}
