import { expect, test } from 'vitest';
import { clusterOf } from '../../support/facts.js';

function problemsOf(file, hosts = {}, version = '1.34.3') {
  try {
    clusterOf(1, 1, { file, hosts, version });
    return [];
  } catch ({ findings }) {
    return findings.map(({ id, message }) => `${id} ${message.split(' ')[0]}`);
  }
}

const vip = (more = {}) => ({ endpoint: { mode: 'vip', address: '192.0.2.100', ...more } });
const balancer = { w1: { roles: ['load-balancer'] } };

test.each([
  ['missing-key endpoint.address', { endpoint: { mode: 'vip' } }],
  ['missing-key endpoint.address', { endpoint: { mode: 'external' } }],
  ['invalid-endpoint endpoint.address', { endpoint: { address: '192.0.2.100' } }],
  ['invalid-endpoint endpoint.address', vip({ address: 'api.example.net' })],
  ['invalid-endpoint endpoint.address', vip({ address: '192.0.2.11' })],
  ['invalid-value endpoint.address', vip({ address: '192.0.2.100/24' })],
  ['cidr-overlap endpoint.address', vip({ address: '10.96.0.9' })],
  ['invalid-endpoint endpoint.port', vip({ port: 6443 })],
  ['invalid-value etcd.dataDir', { etcd: { dataDir: '/data' } }],
  ['invalid-value etcd.dataDir', { etcd: { dataDir: '/var/lib' } }],
  ['invalid-value etcd.dataDir', { etcd: { dataDir: '/data/../etc/x' } }],
  ['invalid-path kubelet.dataDir', { kubelet: { dataDir: '/var/lib/etcd/kubelet' } }],
  ['pod-range-too-small kubelet.maxPods', { kubelet: { maxPods: 254 } }],
  ['invalid-value kubelet.kubeReserved.memory', { kubelet: { kubeReserved: { memory: '1GB' } } }],
  ['owned-field apiServer.extraArgs.secure-port', { apiServer: { extraArgs: { 'secure-port': 443 } } }],
  ['invalid-value etcd.extraArgs.--debug', { etcd: { extraArgs: { '--debug': true } } }],
  ['invalid-value network.nodePorts', { network: { nodePorts: '32767-30000' } }],
  ['missing-key os.time.servers', { os: { time: { source: 'servers' } } }],
])('%s: %j', (expected, file) => expect(problemsOf(file)).toEqual([expected]));

test('a balancer host needs a floating address, and may then serve port 6443', () => {
  expect(problemsOf({}, balancer)).toEqual(['invalid-endpoint hosts[1].roles']);
  expect(problemsOf(vip({ port: 6443 }), balancer)).toEqual([]);
});

test('nftables needs Kubernetes 1.31', () => {
  expect(problemsOf({ kubeProxy: { mode: 'nftables' } }, {}, '1.30.3')).toEqual(['invalid-value kubeProxy.mode']);
});

test('a mistake in one section hides none in another', () => {
  expect(problemsOf({ endpoint: { mode: 'vip' }, etcd: { datadir: '/a/b' } })).toHaveLength(2);
});

test('a final slash is dropped from a folder', () => {
  expect(clusterOf(1, 0, { file: { etcd: { dataDir: '/data/etcd/' } } }).spec.etcd.dataDir).toBe('/data/etcd');
});
