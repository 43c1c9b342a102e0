import { readFileSync } from 'node:fs';
import { beforeAll, describe, expect, test } from 'vitest';
import { applyToReady, becomesHealthy, causesOf, etcdMembers, on, useLab } from '../../support/cluster.js';
import { survivesLossOf } from '../../support/failover.js';
import { exec } from '../../support/lab.js';

// Opens connections for 7 s, and prints how each fared. They are kept, so that the proxy spreads them over all servers.
const NEWCOMERS = `const attempt = (delay) => new Promise((resolve) => setTimeout(() => {
  const socket = require('tls').connect({ host: '127.0.0.1', port: 8443, rejectUnauthorized: false });
  socket.on('secureConnect', () => resolve('served')).on('error', () => resolve('closed'));
  setTimeout(resolve, 20_000, 'left hanging');
}, delay));
Promise.all(Array.from({ length: 140 }, (_, index) => attempt(50 * index)))
  .then((outcomes) => process.stdout.write(JSON.stringify(outcomes), () => process.exit()));`;

// The core scenarios have the first host's loss of power.
describe('any one control plane may be lost', () => {
  const lab = useLab({ controlPlanes: 3, workers: 1 });
  beforeAll(() => applyToReady(lab).then(() => {}));

  test('a client that the proxy is still connecting to a lost server is not left hanging', async () => {
    await lab.control('cut', 'cp1');
    const { json: outcomes } = await exec(['nsenter', `--net=${lab.netns('w1')}`, process.execPath, '-e', NEWCOMERS]);
    await lab.control('heal', 'cp1');
    await becomesHealthy(lab);
    expect(new Set(outcomes)).toEqual(new Set(['served', 'closed']));
  });

  test.each([
    ['cp1', 'cut'],
    ['cp2', 'stop'],
    ['cp2', 'cut'],
    ['cp3', 'stop'],
    ['cp3', 'cut'],
  ])('%s: %s', (host, fault) => survivesLossOf(lab, host, fault));

  test('a member whose data is damaged is joined again by --replace, and what was left is kept', async () => {
    // cp2 stays in the quorum, but counts cp3 as absent, as an outage can leave it.
    const { address } = lab.hosts.find(({ name }) => name === 'cp3');
    await on(lab, 'cp2', `iptables -I OUTPUT -d ${address} -p tcp --syn --dport 2380 -j REJECT; pkill -KILL -x etcd`);
    await becomesHealthy(lab);
    await on(lab, 'cp1', 'pkill -STOP -x etcd; rm -r /var/lib/etcd/member/wal; pkill -KILL -x etcd');
    expect(causesOf(await lab.keelson(['status', '--json']))).toContain('cp1: etcd-member-unhealthy');
    const { json } = await applyToReady(lab, '--replace', 'cp1');
    expect(readFileSync(json.log, 'utf8')).toMatch(/ cp3 \$ .*member add cp1/);
    expect(await etcdMembers(lab, 'cp1')).toEqual(['cp1', 'cp2', 'cp3']);
    expect(await on(lab, 'cp1', 'ls /var/lib/etcd')).toMatch(/^member\nmember\.retired-\w+$/);
  });
});
