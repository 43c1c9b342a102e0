import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';

export const CLI = fileURLToPath(new URL('../dist/cli/main.js', import.meta.url));

export const median = (values) => values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)];
export const rounded = (value) => Number(value.toFixed(2));

/** Repeats `work`, one run at a time, and gives the median of each of its figures. */
export async function medians(runs, work) {
  const results = [];
  while (results.length < runs) results.push(await work());
  return Object.fromEntries(
    Object.keys(results[0]).map((key) => [key, rounded(median(results.map((one) => one[key])))]),
  );
}

/** In seconds: all that the machine's processors have worked, and the share of this process's ended children. */
function processorTimes() {
  const [user, nice, system, , , irq, softirq] = readFileSync('/proc/stat', 'utf8')
    .split(/\s+/, 8)
    .slice(1)
    .map(Number);
  const [childUser, childSystem] = readFileSync('/proc/self/stat', 'utf8')
    .split(') ')[1]
    .split(' ')
    .slice(13)
    .map(Number);
  return [(user + nice + system + irq + softirq) / 100, (childUser + childSystem) / 100];
}

/** A failure ends the benchmark: a run that failed has no time. */
export async function measure(argv, status = 0) {
  const [began, started, before] = [Date.now(), performance.now(), processorTimes()];
  const child = spawn(argv[0], argv.slice(1), { stdio: ['ignore', 'pipe', 'pipe'] });
  let peakMegabytes = 0;
  const sampler = setInterval(() => {
    const kilobytes = /VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${child.pid}/status`, 'utf8'))?.[1];
    if (kilobytes) peakMegabytes = (kilobytes * 1024) / 1e6;
  }, 200);
  const output = Promise.all([text(child.stdout), text(child.stderr)]);
  const [code] = await once(child, 'exit');
  const seconds = (performance.now() - started) / 1000;
  const [busySeconds, ownSeconds] = processorTimes().map((time, index) => time - before[index]);
  clearInterval(sampler);
  const [stdout, stderr] = await output;
  if (code !== status)
    throw new Error(`${argv.join(' ')} ended with status ${code}:\n${stderr.slice(-2000)}\n${stdout.slice(-6000)}`);
  return { began, seconds, busySeconds, ownSeconds, peakMegabytes, stdout, stderr };
}

/** Gives `work` a fresh lab, and takes it down again. */
export async function withLab(controlPlanes, workers, work, flags = []) {
  const dir = mkdtempSync(join(tmpdir(), 'keelson-bench-'));
  const control = (...args) =>
    JSON.parse(execFileSync(process.execPath, [CLI, 'lab', ...args, '--dir', dir, '--json'], { encoding: 'utf8' }));
  try {
    const lab = control('up', '--control-planes', `${controlPlanes}`, '--workers', `${workers}`, ...flags);
    // Both sides start with their files in memory, and with nothing that an earlier run left to be written.
    execFileSync('sh', ['-c', 'cat "$0"/blobs/*/* >/dev/null; sync', lab.bundle]);
    const inside = (argv, status) => measure(['nsenter', `--net=${lab.netns}`, ...argv], status);
    async function keelson(...args) {
      const result = await inside([process.execPath, CLI, ...args, '-f', lab.file, '--json']);
      return { ...result, json: JSON.parse(result.stdout) };
    }
    return await work({ ...lab, dir, control, keelson, measure: inside });
  } finally {
    control('down');
    rmSync(dir, { recursive: true, force: true });
  }
}
