import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { median } from './lab.js';

const RELAY = fileURLToPath(new URL('distance.js', import.meta.url));
const ROUND_TRIP_MS = 100;

async function typical(work) {
  const results = [];
  while (results.length < 5) results.push(await work());
  const middle = median(results.map(({ seconds }) => seconds));
  return results.find(({ seconds }) => seconds === middle);
}

/** Where the time went. The log has a line for each command, written as it ends, and then how long it took. */
function profileOf(log, { began, seconds, busySeconds, ownSeconds }) {
  const reads = [...log.matchAll(/^(\S+) \S+ \$ read facts.*?: status \d+ after (\d+) ms/gms)];
  const since = (time) => (time - began) / 1000;
  const loggedIn = since(Math.max(...reads.map(([, end, took]) => Date.parse(end) - took)));
  const read = since(Math.max(...reads.map(([, end]) => Date.parse(end))));
  return {
    untilLastLoginSeconds: loggedIn,
    hostFactsSeconds: read - loggedIn,
    apiAndPlanSeconds: seconds - read,
    processorSeconds: busySeconds,
    ownProcessorSeconds: ownSeconds,
  };
}

async function atDistance({ dir, netns }, hosts, work) {
  const routes = hosts.map(({ address }, index) => ({ address, port: 2200 + index }));
  const argv = [process.execPath, RELAY, ROUND_TRIP_MS, ...routes.map(({ address, port }) => `${port}=${address}`)];
  const relay = spawn('nsenter', [`--net=${netns}`, ...argv], { stdio: ['pipe', 'pipe', 'inherit'] });
  await once(relay.stdout, 'data');
  const file = join(dir, 'ssh_config');
  const config = readFileSync(file, 'utf8');
  const detours = routes.map(({ address, port }) => `Host ${address}\n  HostName 127.0.0.1\n  Port ${port}\n`);
  writeFileSync(file, detours.join('') + config);
  return work().finally(() => {
    writeFileSync(file, config);
    relay.stdin.end();
  });
}

/** What any Node.js program pays before it has read anything: its start, and a login to each host. */
function floor({ dir, measure }, hosts) {
  const ssh = `ssh -F /dev/null -i "$0/lab_key" -o UserKnownHostsFile="$0/known_hosts"`;
  const logins = hosts.map(({ name, address }) => `${ssh} -o HostKeyAlias=${name} root@${address} true &`);
  return measure(['sh', '-c', `"$1" -e 0; ${logins.join(' ')} wait`, dir, process.execPath]);
}

/** An `apply` that finds nothing to do on these hosts of a lab. */
export async function noChange(lab, hosts) {
  const apply = () => typical(() => lab.keelson('apply'));
  const near = await apply();
  assert.deepEqual(near.json.steps, []);
  const log = readFileSync(near.json.log, 'utf8');
  return {
    seconds: near.seconds,
    floorSeconds: (await typical(() => floor(lab, hosts))).seconds,
    extraSecondsAtDistance: (await atDistance(lab, hosts, apply)).seconds - near.seconds,
    mostCommandsPerHost: Math.max(...hosts.map(({ name }) => log.split(`Z ${name} $ `).length - 1)),
    ...profileOf(log, near),
  };
}
