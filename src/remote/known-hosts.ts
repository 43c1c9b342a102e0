import { readFile } from 'node:fs/promises';
import { writeAtomically } from '../util/files.js';
import { asFile, linesOf } from '../util/text.js';

const entriesOf = async (path: string): Promise<string[]> =>
  linesOf(await readFile(path, 'utf8').catch((cause) => (cause.code === 'ENOENT' ? '' : Promise.reject(cause))));

/** Makes the keys that `from` has for `alias` the only ones pinned for it in `to`. */
export async function repin(alias: string, from: string, to: string): Promise<void> {
  const isAlias = (entry: string) => entry.startsWith(`${alias} `);
  const fresh = (await entriesOf(from)).filter(isAlias);
  if (fresh.length === 0) return;
  const others = (await entriesOf(to)).filter((entry) => !isAlias(entry));
  await writeAtomically(to, asFile([...others, ...fresh]), 0o644);
}
