import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { kubectl, objects } from './cluster.js';
import { create } from './day-two.js';
import { longestGap } from './gaps.js';

// Asks five times a second, each time on a new connection, and prints each answer or failure with its time.
// Its start and end are printed like answers, so that a silence at either edge counts.
const CLIENT = `const note = (failure) => console.log(JSON.stringify({ at: Date.now(), failure }));
note();
const answered = (response) => note(response.resume().statusCode === 200 ? undefined : response.statusCode);
setInterval(() => require('http').get(process.argv[1], { agent: false }, answered).on('error', ({ code }) => note(code)), 200);
process.stdin.resume().on('end', () => { note(); process.stdout.write('', () => process.exit()); });`;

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

/** Calls the Service from a host's network. Stopping it gives the longest silence. */
export async function callWeb(lab, from) {
  const address = await kubectl(lab, 'get', 'service/web', '-o', 'jsonpath={.spec.clusterIP}');
  const argv = [`--net=${lab.netns(from)}`, process.execPath, '-e', CLIENT, `http://${address}:8080/`];
  const child = spawn('nsenter', argv, { stdio: ['pipe', 'pipe', 'inherit'] });
  const closed = once(child, 'close');
  const calls = [];
  createInterface({ input: child.stdout }).on('line', (line) => calls.push(JSON.parse(line)));
  return async () => {
    child.stdin.end();
    await closed;
    const { seconds, began, ended } = longestGap(calls.filter(({ failure }) => !failure).map(({ at }) => at));
    const failed = calls.filter(({ at, failure }) => failure && at >= began && at <= ended);
    return { seconds, began, failures: [...new Set(failed.map(({ failure }) => failure))] };
  };
}

/** What moved the Service's pods and rules, since the lab is gone when someone reads a failure. */
export async function webHistory(lab, from) {
  const columns = 'custom-columns=:.firstTimestamp,:.involvedObject.name,:.reason,:.message';
  const proxies = await objects(lab, 'pods', '-n', 'kube-system', '-l', 'k8s-app=kube-proxy');
  const proxy = proxies.find(({ spec }) => spec.nodeName === from).metadata.name;
  const events = await kubectl(lab, 'get', 'events', '--sort-by=.metadata.creationTimestamp', '-o', columns);
  return `${events.replace(/ +/g, ' ')}\n${await kubectl(lab, 'logs', '-n', 'kube-system', proxy)}`;
}
