import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { succeeded } from '../../support/backup.js';
import {
  applyToReady,
  becomesHealthy,
  causesOf,
  editFile,
  eventually,
  expectNoSteps,
  kubectl,
  objects,
  on,
  useLab,
} from '../../support/cluster.js';
import { create } from '../../support/day-two.js';
import { etcdVersionsOn } from '../../support/etcd-versions.js';
import { exec } from '../../support/lab.js';
import { BUSYBOX, deployMesh, meshConnects } from '../../support/pod-mesh.js';
import { APT } from '../../support/upstream.js';
import { FLANNEL, mirroredChart, useMirrors } from '../../support/upstream-programs/mirrors.js';
import { deployWeb } from '../../support/web.js';

const SERVERS = ['cp1', 'cp2', 'cp3'];
const HOSTS = [...SERVERS, 'w1', 'w2'];

describe('the default cluster file', () => {
  const lab = useLab({ controlPlanes: 3, workers: 2 });
  const mirrors = useMirrors(lab);

  async function expectDefaults() {
    const runtimes = (await objects(lab, 'nodes')).map(({ status }) => status.nodeInfo.containerRuntimeVersion);
    expect(runtimes).toEqual(Array(5).fill(expect.stringMatching(/^containerd:\/\/2\./)));
    expect(await etcdVersionsOn(lab, SERVERS)).toEqual(Array(3).fill(expect.stringMatching(/^3\.6\./)));
    expect(await kubectl(lab, '-n', 'kube-system', 'logs', 'deployment/coredns')).toContain('CoreDNS-1.12.1');
    expect(await on(lab, 'w1', 'crictl ps')).toContain('kube-flannel');
    await deployMesh(lab);
    await meshConnects(lab, HOSTS);
  }

  const topWorks = () =>
    eventually(async () => {
      expect((await kubectl(lab, 'top', 'nodes', '--no-headers')).match(/^\S+(?= +\d+m )/gm)).toEqual(HOSTS);
      expect(await kubectl(lab, 'top', 'pods', '-n', 'kube-flannel')).toMatch(/kube-flannel-ds-\w+ +\d+m +\d+Mi/);
    });

  async function volumeKeepsData() {
    const metadata = { name: 'notes' };
    const claim = { accessModes: ['ReadWriteOnce'], storageClassName: 'local-path' };
    await create(lab, {
      apiVersion: 'v1',
      kind: 'PersistentVolumeClaim',
      metadata,
      spec: { ...claim, resources: { requests: { storage: '1Mi' } } },
    });
    for (const word of ['first', 'second']) {
      await kubectl(lab, 'delete', 'pod/notes', '--ignore-not-found');
      const command = ['sh', '-c', `echo ${word} >>/data/notes; cat /data/notes`];
      await create(lab, {
        apiVersion: 'v1',
        kind: 'Pod',
        metadata,
        spec: {
          restartPolicy: 'Never',
          containers: [
            { name: 'notes', image: BUSYBOX, command, volumeMounts: [{ name: 'data', mountPath: '/data' }] },
          ],
          volumes: [{ name: 'data', persistentVolumeClaim: { claimName: 'notes' } }],
        },
      });
      await kubectl(lab, 'wait', '--for=jsonpath={.status.phase}=Succeeded', 'pod/notes', '--timeout=120s');
    }
    expect(await kubectl(lab, 'logs', 'notes')).toBe('first\nsecond');
  }

  async function ingressAnswers() {
    await deployWeb(lab);
    await kubectl(lab, 'create', 'ingress', 'web', '--rule=shop.example/*=web:8080');
    const ask = (name) =>
      on(lab, 'cp1', `printf 'GET / HTTP/1.0\\r\\nHost: ${name}\\r\\n\\r\\n' | nc -w 3 198.18.0.102 30080`);
    await eventually(async () => expect(await ask('shop.example')).toMatch(/200 OK.*up$/s));
    expect(await ask('other.example')).toContain('404');
  }

  test('builds three control planes and two workers on Flannel, containerd 2, etcd 3.6 and CoreDNS', async () => {
    await mirrors.serve([...FLANNEL, 'metrics-server', 'local-path-provisioner', 'traefik']);
    expect(causesOf(await lab.keelson(['check', '--json']))).toEqual([]);
    await applyToReady(lab);
    await expectDefaults();
    await expectNoSteps(lab);
  });

  test('has nothing to do, and `doctor` nothing to find, after every host has rebooted', async () => {
    await Promise.all(HOSTS.map((host) => lab.control('stop', host)));
    await Promise.all(HOSTS.map((host) => lab.control('start', host)));
    await becomesHealthy(lab);
    await meshConnects(lab, HOSTS);
    await expectNoSteps(lab);
    await eventually(async () => expect(causesOf(await lab.keelson(['doctor', '--probe', '--json']))).toEqual([]));
    expect(causesOf(await lab.keelson(['check', '--json']))).toEqual([]);
  });

  test('gains metrics-server, local-path and Traefik, which all work', async () => {
    await editFile(lab, ({ addons }) =>
      addons.push(mirroredChart('metrics-server'), { name: 'local-path' }, mirroredChart('traefik')),
    );
    await applyToReady(lab);
    await volumeKeepsData();
    await ingressAnswers();
    await topWorks();
    await expectNoSteps(lab);
  });

  test('is packed into a bundle, and reset without a trace of Flannel', async () => {
    await editFile(lab, ({ artifacts }) => Object.assign(artifacts, { packages: [{ os: 'debian-13', apt: [APT] }] }));
    succeeded(await lab.keelson(['bundle', 'create', '--json']));
    succeeded(await lab.keelson(['reset', '--confirm', 'lab', '--yes', '--json']));
    // The host's own iptables goes with the reset, so the rules are read with this machine's nft.
    const inside = ['nsenter', `--net=${lab.netns('w1')}`];
    const network = await exec([...inside, 'sh', '-c', 'ip link; ip route; nft list ruleset']);
    expect(network.stdout).toContain('eth0');
    expect(network.stdout).not.toMatch(/flannel|cni0|10\.244\./i);
    expect(await on(lab, 'w1', 'ls -A /etc/cni /opt/cni /run/flannel 2>/dev/null; :')).toBe('');
  });

  test('installs from that bundle on new hosts, with every server stopped', async () => {
    await mirrors.stop();
    mirrors.emptyCache();
    await Promise.all(HOSTS.map((host) => lab.control('wipe', host)));
    await rm(join(lab.dir, 'known_hosts'));
    await editFile(lab, ({ artifacts }) => Object.assign(artifacts, { bundle: 'lab-1.34.3.tar' }));
    await applyToReady(lab);
    await expectDefaults();
    await volumeKeepsData();
    await ingressAnswers();
    await topWorks();
    await expectNoSteps(lab);
  });
});
