// Keelson against plain kubeadm scripts, in turns. The races that are asked for share their labs.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { parse, stringify } from 'yaml';
import { CLI, median, rounded, withLab } from './lab.js';
import { noChange } from './no-change.js';
import { stage } from './stage.js';

const [OLD, NEW] = ['1.33.4', '1.34.3'];
const HOSTS = 6;

const newBundle = () =>
  JSON.parse(execFileSync(process.execPath, [CLI, 'lab', 'bundle', '--kubernetes', NEW, '--json'])).bundle;

async function byHand(lab, wanted) {
  async function run(script, count, ...bundles) {
    const folder = join(lab.dir, script);
    await stage(bundles[0], folder, bundles[1]);
    const group = (prefix) =>
      lab.hosts
        .slice(0, count)
        .filter(({ name }) => name.startsWith(prefix))
        .map(({ name, address }) => `${name}=${address}`)
        .join(' ');
    const path = fileURLToPath(new URL(`by-hand/${script}.sh`, import.meta.url));
    return lab.measure(['bash', path, folder, join(lab.dir, 'lab_key'), group('cp'), group('w')]);
  }
  return {
    install: await run('install', HOSTS, lab.bundle),
    upgrade: wanted.has('upgrade') && (await run('upgrade', HOSTS, newBundle(), lab.bundle)),
    'add-worker': wanted.has('add-worker') && (await run('add-worker', HOSTS + 1, newBundle())),
  };
}

async function withKeelson(lab, wanted) {
  const whole = parse(readFileSync(lab.file, 'utf8'));
  const spec = { ...whole };
  async function apply(change) {
    writeFileSync(lab.file, stringify(Object.assign(spec, change)));
    const result = await lab.keelson('apply', '--yes');
    assert.equal(result.json.ready, true);
    if (process.env.KEELSON_BENCH_TIMELINE) console.error(result.stderr.replace(/^(?!.*\] done).*\n/gm, ''));
    return result;
  }
  const upgraded = { kubernetes: { version: NEW }, artifacts: { bundle: newBundle() } };
  return {
    install: await apply({ hosts: whole.hosts.slice(0, HOSTS) }),
    'no-change': await noChange(lab, lab.hosts.slice(0, HOSTS)),
    upgrade: wanted.has('upgrade') && (await apply(upgraded)),
    'add-worker': wanted.has('add-worker') && (await apply({ hosts: whole.hosts })),
  };
}

let raced;
async function race(runs, names) {
  const wanted = new Set(names);
  const flags = ['--kubernetes', wanted.has('upgrade') ? OLD : NEW];
  async function side(work) {
    const results = await withLab(3, wanted.has('add-worker') ? 4 : 3, (lab) => work(lab, wanted), flags);
    const times = Object.entries(results).flatMap(([name, one]) => (one ? `${name} ${rounded(one.seconds)} s` : []));
    console.error(`${work === byHand ? 'Script' : 'Keelson'}: ${times.join(', ')}`);
    return results;
  }
  const scripted = ['install', 'upgrade', 'add-worker'].some((name) => wanted.has(name));
  const pairs = [];
  while (pairs.length < runs) pairs.push({ own: await side(withKeelson), script: scripted && (await side(byHand)) });
  return pairs;
}

async function resultsOf(name, runs, names) {
  raced ??= race(runs, names);
  return (await raced).map(({ own, script }) => ({ own: own[name], script: script[name] }));
}

const compared = (name) => async (runs, names) => {
  const pairs = await resultsOf(name, runs, names);
  const typical = (figure) => rounded(median(pairs.map(figure)));
  const [keelsonSeconds, scriptSeconds] = [typical(({ own }) => own.seconds), typical(({ script }) => script.seconds)];
  return {
    ratio: rounded(keelsonSeconds / scriptSeconds),
    keelsonSeconds,
    scriptSeconds,
    // The hosts' own work, spread evenly over the processors that they share.
    floorSeconds: typical(({ own }) => (own.busySeconds - own.ownSeconds) / availableParallelism()),
    runs: pairs.map(({ own, script }) => `${Math.round(own.seconds)}/${Math.round(script.seconds)}`).join(' '),
    peakMegabytes: Math.round(Math.max(...pairs.map(({ own }) => own.peakMegabytes))),
  };
};

async function unchanged(runs, names) {
  const all = (await resultsOf('no-change', runs, names)).map(({ own }) => own);
  return Object.fromEntries(Object.keys(all[0]).map((key) => [key, rounded(median(all.map((one) => one[key])))]));
}

export const RACES = {
  install: async (...given) => ({
    ...(await compared('install')(...given)),
    noChangeSeconds: (await unchanged(...given)).seconds,
  }),
  'no-change': unchanged,
  upgrade: compared('upgrade'),
  'add-worker': compared('add-worker'),
};
