import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { kubectl } from './cluster.js';
import { create } from './day-two.js';

// Asks five times a second, each time on a new connection, and prints the times of the answers at the end.
const CLIENT = `const answers = [Date.now()];
const note = (response) => response.resume().statusCode === 200 && answers.push(Date.now());
setInterval(() => require('http').get(process.argv[1], { agent: false }, note).on('error', () => {}), 200);
process.stdin.resume().on('end', () => process.stdout.write(JSON.stringify([...answers, Date.now()]), () => process.exit()));`;

const SERVE = "trap 'sleep 2; exit' TERM; echo up >/tmp/index.html; httpd -f -p 8080 -h /tmp & wait";

export const budget = (minAvailable) => ({
  apiVersion: 'policy/v1',
  kind: 'PodDisruptionBudget',
  metadata: { name: 'web-budget' },
  spec: { minAvailable, selector: { matchLabels: { app: 'web' } } },
});

/** A Service with two replicas, of which a budget keeps one. */
export async function deployWeb(lab) {
  const { images } = JSON.parse(await readFile(join(lab.bundle, 'manifest.json'), 'utf8'));
  const container = {
    name: 'web',
    image: images.find(({ component }) => component === 'busybox').name,
    command: ['sh', '-c', SERVE],
    readinessProbe: { httpGet: { port: 8080 }, periodSeconds: 1, timeoutSeconds: 5 },
  };
  const [metadata, labels] = [{ name: 'web' }, { app: 'web' }];
  const template = { metadata: { labels }, spec: { containers: [container] } };
  await create(
    lab,
    {
      apiVersion: 'apps/v1',
      kind: 'Deployment',
      metadata,
      spec: { replicas: 2, selector: { matchLabels: labels }, template },
    },
    { apiVersion: 'v1', kind: 'Service', metadata, spec: { selector: labels, ports: [{ port: 8080 }] } },
    budget(1),
  );
  await kubectl(lab, 'rollout', 'status', 'deployment/web', '--timeout=120s');
}

/** Calls the Service from a host's network. Stopping it gives the longest silence, in seconds. */
export async function callWeb(lab, from) {
  const address = await kubectl(lab, 'get', 'service/web', '-o', 'jsonpath={.spec.clusterIP}');
  const argv = [`--net=${lab.netns(from)}`, process.execPath, '-e', CLIENT, `http://${address}:8080/`];
  const child = spawn('nsenter', argv, { stdio: ['pipe', 'pipe', 'inherit'] });
  const ended = Promise.all([text(child.stdout), once(child, 'exit')]);
  return async () => {
    child.stdin.end();
    const times = JSON.parse((await ended)[0]);
    return Math.max(...times.slice(1).map((at, index) => at - times[index])) / 1000;
  };
}
