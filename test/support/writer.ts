import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import { expect } from 'vitest';
import { eventually } from './cluster.js';
import { longestGap } from './gaps.js';

const PROGRAM = fileURLToPath(new URL('api-writer.js', import.meta.url));

/** Starts api-writer.js in a host's network, so that it takes the same way to the API as that host's kubelet. */
export async function startWriter(lab, { from, endpoint = 'https://127.0.0.1:8443', via = '' }) {
  const address = lab.hosts.find(({ name }) => name === via)?.address ?? '';
  const argv = [process.execPath, PROGRAM, join(lab.dir, 'lab.kubeconfig'), endpoint, address];
  const child = spawn('nsenter', [`--net=${lab.netns(from)}`, ...argv], { stdio: ['pipe', 'pipe', 'inherit'] });
  const exited = once(child, 'exit');
  const events = [];
  createInterface({ input: child.stdout }).on('line', (line) => events.push(JSON.parse(line)));
  const all = (kind) => events.filter((event) => event[kind]);
  const writer = {
    connections: () => all('connected').length,
    /** Waits for ten more writes, and for the watch to have shown every write so far. */
    async goesOn() {
      const target = all('acknowledged').length + 10;
      await eventually(() => expect(all('acknowledged').length).toBeGreaterThanOrEqual(target), 60);
      const names = all('acknowledged').map((event) => event.acknowledged);
      await eventually(() => expect(all('watched').map((e) => e.watched)).toEqual(expect.arrayContaining(names)), 60);
    },
    async stop() {
      child.stdin.end();
      await exited;
      const { seconds, ended } = longestGap(all('acknowledged').map(({ at }) => at));
      return {
        longestGapEnded: ended.toISOString(),
        acknowledged: all('acknowledged').map((event) => event.acknowledged),
        longestGapSeconds: seconds,
      };
    },
  };
  await writer.goesOn().catch(async (cause) => {
    await writer.stop();
    throw cause;
  });
  return writer;
}

/** Every acknowledged write is in the cluster. */
export async function expectKept(lab, acknowledged, ...kubectlFlags) {
  const { stdout } = await lab.kubectl(...kubectlFlags, 'get', 'configmaps', '-o', 'name');
  const kept = new Set(stdout.split('\n'));
  expect(acknowledged.filter((name) => !kept.has(`configmap/${name}`))).toEqual([]);
}

/** Runs `work` beside a writer, which must lose no acknowledged write and never wait more than 5 s. */
export async function withoutOutage(lab, where, work) {
  const writer = await startWriter(lab, where);
  const result = await work()
    .then((value) => writer.goesOn().then(() => value))
    .catch((cause) => writer.stop().then(() => Promise.reject(cause)));
  const { acknowledged, longestGapSeconds, longestGapEnded } = await writer.stop();
  console.log(`${acknowledged.length} writes; the longest gap was ${longestGapSeconds} s, until ${longestGapEnded}.`);
  await expectKept(lab, acknowledged);
  expect.soft(longestGapSeconds).toBeLessThanOrEqual(5);
  return result;
}
