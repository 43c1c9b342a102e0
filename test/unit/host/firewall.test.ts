import { expect, test } from 'vitest';
import { ufw } from '../../../src/facts/system.js';
import { prepare, up } from './support.js';

const firewalld = { units: new Map([['firewalld', up]]) };
const withUfw = (rules: string[] = []) => ({ ufw: { active: true, rules } });
const WORKER_RULES = [
  ...['10250/tcp', '10256/tcp', '30000:32767/tcp', '30000:32767/udp', 'from 10.244.0.0/16'].map((to) => `allow ${to}`),
  ...['route allow from 10.244.0.0/16', 'route allow to 10.244.0.0/16'],
];

test.each([
  ['open', {}, undefined],
  ['open', firewalld, "Open the cluster's ports in firewalld"],
  ['open', withUfw(), "Open the cluster's ports in ufw"],
  ['open', withUfw(WORKER_RULES), undefined],
  ['open', { undo: ['firewall/ufw-off'] }, "Open the cluster's ports in ufw"],
  ['keep', firewalld, undefined],
  ['keep', { undo: ['firewall/firewalld-off'] }, 'Undo the changes to the firewall'],
  ['disable', firewalld, 'Turn firewalld off'],
  ['disable', withUfw(), 'Turn ufw off'],
  ['disable', { undo: ['firewall/ufw-off'] }, undefined],
])('case %#: firewall %s', async (firewall, facts, summary) => {
  const { step, script } = prepare({ os: { firewall }, facts });
  expect(step('firewall')?.summary).toBe(summary);
  await script('firewall');
});

test('firewalld admits the API, etcd, NTP, VRRP and pods, and nothing that listens on loopback', () => {
  const file = { endpoint: { mode: 'vip', address: '192.0.2.100' } };
  const { step } = prepare({ os: { time: { source: 'cluster' } }, file, facts: firewalld, host: 'cp1' });
  const diff = step('firewall')?.diff;
  for (const word of ['6443', '8443', '2380', '123', 'vrrp', '30000-32767', '10.244.0.0/16']) {
    expect(diff).toContain(`"${word}"`);
  }
  expect(diff).not.toContain('10257');
});

test("a ufw rule that was there is not Keelson's to delete", async () => {
  const script = await prepare({ facts: withUfw(['allow 10250/tcp']) }).script('firewall');
  expect(script).not.toContain('10250');
  expect(script).toContain('ufw route delete allow to 10.244.0.0/16');
});

test('ufw rules are read without their comments', () => {
  const output = "ENABLED=yes\nAdded user rules:\nufw allow 22/tcp comment 'ssh'\nufw route allow to 10.0.0.0/8\n";
  expect(ufw.parse(output)).toEqual({ active: true, rules: ['allow 22/tcp', 'route allow to 10.0.0.0/8'] });
});
