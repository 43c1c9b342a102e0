import { execFileSync } from 'node:child_process';
import { appendFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { rounded, withLab } from './lab.js';

const VIP = '198.18.0.250';
const [PROBE, CLI] = ['api-probe.js', '../dist/cli/main.js'].map((path) =>
  fileURLToPath(new URL(path, import.meta.url)),
);

async function outages(proxy, { dir, file, hosts, keelson, measure }) {
  appendFileSync(file, `endpoint: { mode: vip, proxy: ${proxy}, address: ${VIP} }\n`);
  await keelson('apply', '--yes');
  const holds = ({ netns }) => execFileSync('nsenter', [`--net=${netns}`, 'ip', 'address']).includes(VIP);
  async function silence(verb, ...rest) {
    const fault = [process.execPath, CLI, 'lab', verb, hosts.find(holds).name, '--dir', dir, ...rest];
    return Number((await measure([process.execPath, PROBE, join(dir, 'lab.kubeconfig'), ...fault])).stdout);
  }
  return [await silence('ssh', '--', 'systemctl kill -s KILL keelson-proxy'), await silence('stop')];
}

/** How long the API is silent when the holder of the floating address fails. The worst of the runs counts. */
const vipWith = (proxy) => async (runs) => {
  const results = [];
  while (results.length < runs) results.push(await withLab(3, 0, (lab) => outages(proxy, lab)));
  const worst = (index) => rounded(Math.max(...results.map((result) => result[index])));
  return { proxyKilledSeconds: worst(0), poweredOffSeconds: worst(1) };
};

export const vip = vipWith('haproxy');
export const vipNginx = vipWith('nginx');
