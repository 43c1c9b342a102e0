import { createHash } from 'node:crypto';

export const linesOf = (text: string): string[] => text.split('\n').filter((line) => line.trim() !== '');

export const wordsOf = (text: string): string[] => text.split(/\s+/).filter(Boolean);

/** Each line of a table as its columns. */
export const rowsOf = (text: string): string[][] => linesOf(text).map(wordsOf);

export const lastLines = (text: string, count: number): string =>
  linesOf(text)
    .slice(-count)
    .map((line) => (line.length > 400 ? `${line.slice(0, 400)}…` : line.trimEnd()))
    .join('\n');

export const asFile = (lines: readonly string[]): string => `${lines.join('\n')}\n`;

export const digestOf = (content: string | Uint8Array): string =>
  `sha256:${createHash('sha256').update(content).digest('hex')}`;

export const count = (amount: number, noun: string): string => `${amount} ${noun}${amount === 1 ? '' : 's'}`;

export const namesOf = (items: readonly { name: string }[]): string => items.map((item) => item.name).join(', ');
