import assert from 'node:assert/strict';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { median, rounded, withLab } from './lab.js';
import { stage } from './stage.js';

const SCRIPT = fileURLToPath(new URL('by-hand.sh', import.meta.url));

async function byHand({ dir, bundle, hosts, measure }) {
  await stage(bundle, join(dir, 'stage'));
  const group = (prefix) =>
    hosts
      .filter(({ name }) => name.startsWith(prefix))
      .map(({ name, address }) => `${name}=${address}`)
      .join(' ');
  return (await measure(['bash', SCRIPT, join(dir, 'stage'), join(dir, 'lab_key'), group('cp'), group('w')])).seconds;
}

async function withKeelson({ keelson }) {
  const first = await keelson('apply', '--yes');
  assert.equal(first.json.ready, true);
  const repeats = [];
  while (repeats.length < 5) repeats.push(await keelson('apply'));
  return { ...first, noChangeSeconds: median(repeats.map(({ seconds }) => seconds)) };
}

/** Three control planes and three workers, from bare to a passed smoke test, in turns with the script. */
export async function install(runs) {
  const [script, own] = [[], []];
  while (own.length < runs) {
    script.push(await withLab(3, 3, byHand));
    own.push(await withLab(3, 3, withKeelson));
  }
  const keelsonSeconds = median(own.map(({ seconds }) => seconds));
  return {
    ratio: rounded(keelsonSeconds / median(script)),
    keelsonSeconds: rounded(keelsonSeconds),
    scriptSeconds: rounded(median(script)),
    runs: own.map(({ seconds }, index) => `${Math.round(seconds)}/${Math.round(script[index])}`).join(' '),
    noChangeSeconds: rounded(median(own.map((run) => run.noChangeSeconds))),
    peakMegabytes: Math.round(Math.max(...own.map((run) => run.peakMegabytes))),
  };
}
