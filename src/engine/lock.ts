import { hostname } from 'node:os';
import { error, KeelsonError } from '../findings.js';
import { RUN_DIRECTORY } from '../remote/jobs.js';
import type { Remote } from '../remote/remote.js';
import { sh } from '../remote/shell.js';
import type { Channel } from '../remote/transport.js';
import { scaled } from '../util/time-scale.js';

export const LOCK_FILE = '/run/keelson.lock';
const HEARTBEAT_SECONDS = 5;
const SILENCE_SECONDS = 45;
// A run that was just killed needs a moment to let go.
const PATIENCE_SECONDS = 3;
const HELD = 'keelson-lock-held';
const BUSY = 'keelson-lock-busy';

/*
 * The lock is a flock held by a remote shell. It ends with the connection, or when the heartbeat stops,
 * so a dead run never leaves one to break by hand.
 */
const holder = (owner: string) => sh`umask 077; mkdir -p ${RUN_DIRECTORY}; exec 9>>${LOCK_FILE}
  if ! flock -w ${PATIENCE_SECONDS} 9; then echo ${BUSY} "$(cat ${LOCK_FILE})"; exit; fi
  echo ${owner} >${LOCK_FILE}; echo ${HELD}
  while [ -n "$(timeout ${SILENCE_SECONDS} head -c 1)" ]; do :; done`;

function refusal(host: string, output: string): KeelsonError {
  const owner = output.split(BUSY)[1]?.trim();
  if (owner === undefined) {
    const fix = 'Check that the host is up and has `flock`, then run the command again.';
    return new KeelsonError(error('lock-failed', `${host} could not be locked.`, fix, { host }));
  }
  const fix = `Wait for it to end. The lock of a run that died frees itself within ${SILENCE_SECONDS} s.`;
  return new KeelsonError(error('locked', `Another run is changing this cluster: ${owner}.`, fix, { host }));
}

export class Locks {
  readonly #held = new Map<string, Channel>();
  readonly #owner = `process ${process.pid} on ${hostname()}, since ${new Date().toISOString()}`;
  readonly #heartbeat = setInterval(() => {
    for (const channel of this.#held.values()) channel.stdin.write('.');
  }, HEARTBEAT_SECONDS * 1000).unref();

  constructor(private readonly onLost: (host: string) => void) {}

  holds(host: string): boolean {
    return this.#held.has(host);
  }

  take(remote: Remote): Promise<void> {
    if (this.holds(remote.host)) return Promise.resolve();
    const channel = remote.hold(holder(this.#owner));
    return new Promise((resolve, reject) => {
      let output = '';
      const limit = setTimeout(() => reject(refusal(remote.host, '')), scaled(30) * 1000);
      channel.stderr.resume();
      channel.stdout.on('data', (chunk) => {
        output += chunk;
        if (!output.includes(HELD)) return;
        clearTimeout(limit);
        this.#held.set(remote.host, channel);
        resolve();
      });
      channel.on('close', () => {
        clearTimeout(limit);
        if (this.#held.delete(remote.host)) this.onLost(remote.host);
        reject(refusal(remote.host, output));
      });
    });
  }

  /** Lets one go on purpose, so that its end is not taken for a loss. */
  drop(host: string): void {
    this.#held.get(host)?.stdin.end();
    this.#held.delete(host);
  }

  release(): void {
    clearInterval(this.#heartbeat);
    for (const channel of this.#held.values()) channel.stdin.end();
    this.#held.clear();
  }
}
