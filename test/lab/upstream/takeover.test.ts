import { readFile, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { stockShop, succeeded } from '../../support/backup.js';
import { applyToReady, editFile, expectNoSteps, kubectl, on, useLab } from '../../support/cluster.js';
import { disruptiveOf } from '../../support/day-two.js';
import { etcdVersionsOn } from '../../support/etcd-versions.js';
import { addressOf } from '../../support/foreign-hosts.js';
import { buildAsKubeadmHa } from '../../support/foreign-kubeadm-ha.js';
import { cli } from '../../support/lab.js';
import { useMirrors } from '../../support/upstream-programs/mirrors.js';

describe('a cluster laid out as kubeadm-ha leaves it, on etcd 3.5.16 and containerd 1.7', () => {
  const lab = useLab({ controlPlanes: 1, workers: 1, kubernetes: '1.33.4' });
  const mirrors = useMirrors(lab);

  test("is taken over by an online upgrade to Keelson's defaults for 1.34", async () => {
    await mirrors.serve([], [(await cli(['lab', 'bundle', '--json'])).json.bundle]);
    const { artifacts, registries } = parse(await readFile(lab.file, 'utf8'));
    await buildAsKubeadmHa(lab);
    await rm(lab.file);
    const login = ['--identity-file', join(lab.dir, 'lab_key'), '--ssh-config', join(lab.dir, 'ssh_config')];
    succeeded(await lab.keelson(['adopt', `root@${addressOf(lab, 'cp1')}`, ...login, '--name', 'lab', '--json']));
    const expectShop = await stockShop(lab);

    await editFile(lab, (spec) => Object.assign(spec, { kubernetes: { version: '1.34.3' }, artifacts, registries }));
    expect(disruptiveOf(await applyToReady(lab)).slice(0, 2)).toEqual(['roll-etcd:cp1', 'roll-server:cp1']);
    expect(await etcdVersionsOn(lab, ['cp1'])).toEqual(['3.6.13']);
    expect(await on(lab, 'cp1', 'ls -A /etc/kubernetes/manifests')).not.toMatch(/etcd-external|^\./m);
    expect(await kubectl(lab, 'get', 'node/w1', '-o', 'wide')).toContain('containerd://2.');
    expect(await on(lab, 'w1', 'containerd config dump')).toContain('max_concurrent_downloads = 7');
    await expectShop();
    await expectNoSteps(lab);
  });
});
