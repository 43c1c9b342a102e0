import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { backUp, restoreToReady, stockShop, succeeded } from '../../support/backup.js';
import {
  apply,
  applyToReady,
  causesOf,
  editFile,
  etcdMembers,
  expectNoSteps,
  kubectl,
  on,
  startApply,
  useLab,
  withFile,
} from '../../support/cluster.js';
import { disruptiveOf } from '../../support/day-two.js';
import { etcdVersionsOn } from '../../support/etcd-versions.js';
import { cli } from '../../support/lab.js';
import { deployMesh, meshConnects } from '../../support/pod-mesh.js';
import { FLANNEL, useMirrors } from '../../support/upstream-programs/mirrors.js';
import { withoutOutage } from '../../support/writer.js';

const SERVERS = ['cp1', 'cp2', 'cp3'];
const HOSTS = [...SERVERS, 'w1'];

describe('etcd from 3.5 to 3.7', () => {
  const lab = useLab({ controlPlanes: 3, workers: 1, kubernetes: '1.33.4' });
  const mirrors = useMirrors(lab);
  const client = { from: 'w1', via: 'cp1' };
  const expectEtcd = async (version) => expect(await etcdVersionsOn(lab, SERVERS)).toEqual(Array(3).fill(version));
  const choose = (versions) => (spec) => Object.assign(spec.artifacts, { versions });
  let expectShop = async () => {};

  async function restoresAndReplaces() {
    await on(lab, 'cp3', 'systemctl start keelson-backup');
    const ofTimer = join(lab.dir, 'timer.tar');
    await writeFile(
      ofTimer,
      await on(lab, 'cp3', 'base64 "$(ls -t /var/backups/keelson/*.tar | head -n 1)"'),
      'base64',
    );
    const { file } = await backUp(lab);
    for (const backup of [ofTimer, file])
      expect(succeeded(await lab.keelson(['backup', 'verify', backup, '--deep', '--json'])).objects.nodes).toBe(4);
    await kubectl(lab, '-n', 'shop', 'delete', 'configmaps,secrets', '-l', 'kept');
    await restoreToReady(lab, file);
    await expectShop();
    await meshConnects(lab, HOSTS);

    await lab.control('wipe', 'cp2');
    await mirrors.serveAptTo('cp2');
    await withoutOutage(lab, client, () => applyToReady(lab, '--replace', 'cp2'));
    expect(await etcdMembers(lab, 'cp2')).toEqual(SERVERS);
    await meshConnects(lab, HOSTS);
    await expectNoSteps(lab);
  }

  test('1.33 is built on an etcd that 3.6 may not follow', async () => {
    await mirrors.serve(FLANNEL, [lab.bundle, (await cli(['lab', 'bundle', '--json'])).json.bundle]);
    await editFile(lab, choose({ etcd: '3.5.24' }));
    await applyToReady(lab);
    await expectEtcd('3.5.24');
    await deployMesh(lab);
    expectShop = await stockShop(lab);
    expect(causesOf(await withFile(lab, choose({ etcd: '3.7.0' }), () => apply(lab)))).toEqual(['version-skew']);
  });

  test('the upgrade to 1.34 goes through 3.5.32, is killed there, and loses no write', async () => {
    await editFile(lab, (spec) => {
      spec.kubernetes.version = '1.34.3';
      delete spec.artifacts.versions;
    });
    await withoutOutage(lab, client, async () => {
      const first = startApply(lab);
      await first.starts(/cp2: Restart etcd as 3\.5\.32/);
      await on(lab, 'cp2', 'while [ -e /etc/kubernetes/manifests/kube-apiserver.yaml ]; do sleep 0.1; done');
      await first.kill('SIGKILL');
      expect(await etcdVersionsOn(lab, ['cp1', 'cp3'])).toEqual(['3.5.32', '3.5.24']);
      const rolls = disruptiveOf(await applyToReady(lab)).filter((id) => /^roll-(etcd|server)/.test(id));
      expect(rolls.slice(-4)).toEqual(['roll-etcd:cp3', 'roll-server:cp2', 'roll-server:cp1', 'roll-server:cp3']);
    });
    await expectEtcd('3.6.13');
    await expectShop();
    await meshConnects(lab, HOSTS);
    await expectNoSteps(lab);
  });

  test('on 3.6, a backup is restored and a control plane replaced', restoresAndReplaces);

  test('the step to 3.7, with the CoreDNS that goes with it, loses no write', async () => {
    await editFile(lab, choose({ etcd: '3.7.0', coredns: '1.14.6' }));
    await withoutOutage(lab, client, () => applyToReady(lab));
    await expectEtcd('3.7.0');
    expect(await kubectl(lab, '-n', 'kube-system', 'logs', 'deployment/coredns')).toContain('CoreDNS-1.14.6');
    await expectShop();
    await expectNoSteps(lab);
  });

  test('on 3.7, a backup is restored and a control plane replaced', restoresAndReplaces);
});
