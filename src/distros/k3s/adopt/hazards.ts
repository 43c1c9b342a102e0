import { TAKE_OVER } from '../../../adopt/guards.js';
import type { Seen } from '../../../facts/host.js';
import { type Finding, info, warning } from '../../../findings.js';
import { quote } from '../../../remote/shell.js';
import { isOn } from '../effective.js';
import { ownOf } from '../facts.js';
import { progress } from '../progress.js';
import { installationOf } from './facts.js';

function readableFiles({ name: host, facts }: Seen): Finding[] {
  const { readable } = installationOf(facts);
  if (readable.length === 0) return [];
  const fix = `Run \`chmod 600 ${readable.map(quote).join(' ')}\` on ${host}. K3s gives k3s.yaml the mode of write-kubeconfig-mode at each start.`;
  const where = { host, evidence: readable.join('\n') };
  return [warning('world-readable-key', `Every user of ${host} can read private keys or tokens.`, fix, where)];
}

/** What the cluster brings along. None holds a secret. */
export function hazardsOf(first: Seen, read: Seen[]): Finding[] {
  const { flags, live } = ownOf(first.facts);
  return [
    progress(first.facts).otherStore &&
      info(
        'datastore-sqlite',
        `${first.name} keeps the cluster in SQLite. The takeover keeps a copy of it and converts it to etcd, with the API down meanwhile.`,
        `Until then no server can join, and no backup can be taken. To convert it, ${TAKE_OVER}.`,
        { host: first.name },
      ),
    (live.agent ?? live.server)?.digest === live.server?.digest &&
      warning(
        'shared-join-token',
        "Agents join with the servers' token, so any of them could join as a server and read the cluster's keys.",
        `First ${TAKE_OVER}. Then run \`keelson certs rotate-token\`.`,
      ),
    !isOn(flags, 'secrets-encryption') &&
      warning(
        'secrets-unencrypted',
        'Secrets are stored unencrypted.',
        "Keelson cannot change that later. To encrypt them, follow K3s's manual for `k3s secrets-encrypt` now, and adopt the cluster again before the first `apply`.",
      ),
    ...read.flatMap(readableFiles),
  ].flatMap((finding) => finding || []);
}
