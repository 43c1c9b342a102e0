// Reads an object through the kubeconfig's server ten times a second, each time on a new connection, and prints the
// longest silence in seconds. Arguments: the kubeconfig, then the command that causes the fault.
import { execFile } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { get } from 'node:https';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { parse } from 'yaml';

const [kubeconfig, program, ...args] = process.argv.slice(2);
const { clusters, users } = parse(readFileSync(kubeconfig, 'utf8'));
const pem = (name) => Buffer.from({ ...clusters[0].cluster, ...users[0].user }[`${name}-data`], 'base64');
const options = {
  ca: pem('certificate-authority'),
  cert: pem('client-certificate'),
  key: pem('client-key'),
  agent: false,
};
const url = `${clusters[0].cluster.server}/api/v1/namespaces/default`;

const answers = [performance.now()];
const note = (response) => response.resume().statusCode === 200 && answers.push(performance.now());
setInterval(() => get(url, options, note).on('error', () => {}), 100);

await sleep(1000);
await promisify(execFile)(program, args);
await sleep(10_000);
answers.push(performance.now());
console.log(Math.max(...answers.slice(1).map((at, index) => at - answers[index])) / 1000);
process.exit();
