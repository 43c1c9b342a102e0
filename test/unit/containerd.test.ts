import { parse } from 'smol-toml';
import { expect, test } from 'vitest';
import { containerdConfig } from '../../src/host/containerd.js';

const PAUSE = 'registry.example/pause:3.10';
const config = (version, mayLowerOomScore = true) => parse(containerdConfig(version, PAUSE, mayLowerOomScore));
const containerd = { runtimes: { runc: { runtime_type: 'io.containerd.runc.v2', options: { SystemdCgroup: true } } } };
const registry = { config_path: '/etc/containerd/certs.d' };

test.each(['1.6.20~ds1', '1.7.28'])('containerd %s gets version 2, with one CRI plugin', (version) => {
  const cri = { sandbox_image: PAUSE, containerd, registry, cni: { bin_dir: '/opt/cni/bin' } };
  expect(config(version)).toMatchObject({ version: 2, plugins: { 'io.containerd.grpc.v1.cri': cri } });
});

test.each([
  ['2.0.0', { bin_dir: '/opt/cni/bin' }],
  ['2.1.4', { bin_dirs: ['/opt/cni/bin'] }],
])('containerd %s gets version 3, with the CRI plugin in two', (version, directories) => {
  const plugins = {
    'io.containerd.cri.v1.images': { pinned_images: { sandbox: PAUSE }, registry },
    'io.containerd.cri.v1.runtime': { containerd },
  };
  expect(config(version)).toMatchObject({ version: 3, plugins });
  expect(config(version).plugins['io.containerd.cri.v1.runtime'].cni).toEqual({
    ...directories,
    conf_dir: '/etc/cni/net.d',
  });
});

test.each([
  ['1.7.28', 'io.containerd.grpc.v1.cri'],
  ['2.1.4', 'io.containerd.cri.v1.runtime'],
])('containerd %s leaves OOM scores alone only where it may not lower them', (version, plugin) => {
  const restricted = (may) => config(version, may).plugins[plugin].restrict_oom_score_adj;
  expect([true, false].map(restricted)).toEqual([false, true]);
});
