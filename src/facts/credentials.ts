import { X509Certificate } from 'node:crypto';
import { isIPv6 } from 'node:net';
import ipaddr from 'ipaddr.js';
import { sh } from '../remote/shell.js';
import { linesOf } from '../util/text.js';
import { fact } from './fact.js';
import { texts } from './files.js';

/** The one spelling of a name or address on a certificate. */
export const canonicalName = (name: string): string =>
  isIPv6(name) ? ipaddr.parse(name).toString() : name.toLowerCase();

export const namesOn = ({ subjectAltName }: { subjectAltName?: string }): string[] => [
  ...new Set(subjectAltName?.split(', ').map((entry) => canonicalName(entry.slice(entry.indexOf(':') + 1)))),
];

function readable(pem: string): X509Certificate[] {
  try {
    return [new X509Certificate(pem)];
  } catch {
    return [];
  }
}

/** The names and addresses of each certificate that can be read. */
export function certificateNames(paths: readonly string[]) {
  const { command, parse } = texts(paths);
  return fact(command, (output) => {
    const files = [...parse(output)];
    return new Map(files.flatMap(([path, { content }]) => readable(content).map((read) => [path, namesOn(read)])));
  });
}

/** The URL in each kubeconfig. The rest of those files holds keys, and stays on the host. */
export const servers = (paths: readonly string[]) =>
  fact(sh`grep -H -m 1 '^ *server: ' ${paths}`, (output) => {
    const rows = linesOf(output).map((line) => /^(.*): +server: ["']?([^"'\s]*)/.exec(line) ?? []);
    return new Map(rows.map(([, path = '', url = '']) => [path, url]));
  });
