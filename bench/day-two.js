import assert from 'node:assert/strict';
import { readFileSync, writeFileSync } from 'node:fs';
import { parse, stringify } from 'yaml';
import { median, rounded, withLab } from './lab.js';

async function changes({ file, keelson, control }) {
  async function apply(...flags) {
    const { json, seconds } = await keelson('apply', '--yes', ...flags);
    assert.equal(json.ready, true);
    return seconds;
  }
  const whole = readFileSync(file, 'utf8');
  const spec = parse(whole);
  writeFileSync(file, stringify({ ...spec, hosts: spec.hosts.slice(0, -1) }));
  await apply();
  writeFileSync(file, whole);
  const addWorker = await apply();
  control('wipe', 'cp1');
  return { addWorker, replace: await apply('--replace', 'cp1') };
}

/** On three control planes and a worker: whole commands, from a bare host to a passed smoke test. */
export async function dayTwo(runs) {
  const results = [];
  while (results.length < runs) results.push(await withLab(3, 2, changes));
  const typical = (name) => rounded(median(results.map((result) => result[name])));
  return {
    addWorkerSeconds: typical('addWorker'),
    addWorkerTarget: 20,
    replaceControlPlaneSeconds: typical('replace'),
    replaceControlPlaneTarget: 60,
  };
}
