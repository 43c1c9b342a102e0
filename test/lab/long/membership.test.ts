import { describe, expect, test } from 'vitest';
import {
  apply,
  applyToReady,
  causesOf,
  editFile,
  etcdMembers,
  eventually,
  expectNoSteps,
  kubectl,
  on,
  useLab,
} from '../../support/cluster.js';
import { create, disruptiveOf, listOnly, nodeNames, PRUNE, processesOn } from '../../support/day-two.js';
import { arrange, killProxy, movesOn, VIP } from '../../support/layouts.js';
import { withoutOutage } from '../../support/writer.js';

const CLIENT = { from: 'w1', endpoint: `https://${VIP}:8443` };

const LOCAL_VOLUME = {
  apiVersion: 'v1',
  kind: 'PersistentVolume',
  metadata: { name: 'photos' },
  spec: {
    capacity: { storage: '1Gi' },
    accessModes: ['ReadWriteOnce'],
    claimRef: { namespace: 'default', name: 'album' },
    local: { path: '/var/photos' },
    nodeAffinity: {
      required: {
        nodeSelectorTerms: [{ matchExpressions: [{ key: 'kubernetes.io/hostname', operator: 'In', values: ['w2'] }] }],
      },
    },
  },
};

describe('members come and go behind a floating address', () => {
  const lab = useLab({ controlPlanes: 4, workers: 2 });

  test('one control plane grows to three', async () => {
    await arrange(lab, {}, { endpoint: { mode: 'vip', address: VIP } });
    await listOnly(lab, 'cp1', 'w1');
    await applyToReady(lab);
    await listOnly(lab, 'cp1', 'cp2', 'cp3', 'w1');
    await withoutOutage(lab, CLIENT, () => applyToReady(lab));
    expect(await etcdMembers(lab, 'cp3')).toEqual(['cp1', 'cp2', 'cp3']);
    await expectNoSteps(lab);
  });

  test('a worker is added, which restarts nothing, and pruned', () =>
    withoutOutage(lab, CLIENT, async () => {
      const running = () => Promise.all(['cp2', 'w1'].map((host) => processesOn(lab, host)));
      const before = await running();
      await listOnly(lab, 'cp1', 'cp2', 'cp3', 'w1', 'w2');
      expect(disruptiveOf(await applyToReady(lab))).toEqual([]);
      expect(await running()).toEqual(before);

      await create(lab, LOCAL_VOLUME);
      await listOnly(lab, 'cp1', 'cp2', 'cp3', 'w1');
      expect((await apply(lab)).json).toMatchObject({ steps: [], findings: [{ id: 'host-not-in-file', host: 'w2' }] });
      expect(causesOf(await apply(lab, ...PRUNE))).toEqual(['w2: local-volumes']);
      await editFile(lab, (spec) => Object.assign(spec, { checks: { waive: ['local-volumes'] } }));
      await applyToReady(lab, ...PRUNE);
      expect(await nodeNames(lab)).toEqual(['cp1', 'cp2', 'cp3', 'w1']);
      expect(await on(lab, 'w2', 'ls /usr/local/bin; ls -d /etc/kubernetes /var/lib/keelson 2>/dev/null; :')).toBe('');
      expect(await on(lab, 'w1', 'ip route')).not.toContain('198.18.0.102');
      expect((await apply(lab)).json).toMatchObject({ steps: [], findings: [] });
    }));

  test('the first control plane is powered off for good, and a bare host takes its place', () =>
    withoutOutage(lab, CLIENT, async () => {
      await lab.control('stop', 'cp1');
      await listOnly(lab, 'cp1', 'cp3', 'cp4', 'w1');
      expect(causesOf(await apply(lab, ...PRUNE))).toContain('removal-breaks-quorum');
      expect(await etcdMembers(lab, 'cp2')).toEqual(['cp1', 'cp2', 'cp3']);

      await listOnly(lab, 'cp2', 'cp3', 'cp4', 'w1');
      const { json } = await applyToReady(lab, ...PRUNE);
      expect(json.findings).toMatchObject([{ id: 'host-not-cleaned', host: 'cp1' }]);
      expect(await etcdMembers(lab, 'cp4')).toEqual(['cp2', 'cp3', 'cp4']);
      await expectNoSteps(lab);
    }));

  test('when it comes back, it neither rejoins nor takes the address', async () => {
    await lab.control('start', 'cp1');
    await eventually(() => on(lab, 'cp1', "journalctl -b -u keelson-vip | grep 'Entering BACKUP'"), 60);
    // Its kubelet asks its own API server, which has no etcd. A worker's would ask the cluster's, like this.
    const register = `echo '{"apiVersion":"v1","kind":"Node","metadata":{"name":"cp1"}}' |
      kubectl --kubeconfig /etc/kubernetes/kubelet.conf --server ${CLIENT.endpoint} create --validate=false -f -`;
    expect((await lab.ssh('cp1', register)).stderr).toContain('cp1 was removed from the cluster');
    await movesOn(lab, ['cp2', 'cp3', 'cp4'], (host) => killProxy(lab, host));
    expect(await on(lab, 'cp1', 'journalctl -b -u keelson-vip')).not.toContain('Entering MASTER');
    expect(await nodeNames(lab)).toEqual(['cp2', 'cp3', 'cp4', 'w1']);
    expect(await etcdMembers(lab, 'cp2')).toEqual(['cp2', 'cp3', 'cp4']);
    await lab.control('stop', 'cp1');
  });

  test('a wiped control plane rejoins under its name', () =>
    withoutOutage(lab, CLIENT, async () => {
      await lab.control('wipe', 'cp2');
      await applyToReady(lab, '--replace', 'cp2');
      expect(await etcdMembers(lab, 'cp2')).toEqual(['cp2', 'cp3', 'cp4']);
      await expectNoSteps(lab);
    }));

  test('a worker and a control plane trade roles', () =>
    withoutOutage(lab, CLIENT, async () => {
      await arrange(lab, { w1: ['control-plane'], cp3: ['worker'] }, {});
      expect(causesOf(await apply(lab))).toEqual(['cp3: etcd-role-dropped']);
      await applyToReady(lab, ...PRUNE);
      expect(await etcdMembers(lab, 'w1')).toEqual(['cp2', 'cp4', 'w1']);
      expect(await on(lab, 'cp3', 'ls /etc/kubernetes/manifests; find /etc/kubernetes/pki -type f')).toBe(
        '/etc/kubernetes/pki/ca.crt',
      );
      expect(await processesOn(lab, 'cp3')).not.toMatch(/etcd|kube-apiserver|keepalived|haproxy/);
      expect(await kubectl(lab, 'get', 'nodes', '-l', 'node-role.kubernetes.io/worker', '-o', 'name')).toBe('node/cp3');
      await expectNoSteps(lab);
    }));

  test('healthy control planes are pruned, down to one', async () => {
    await listOnly(lab, 'w1', 'cp3');
    await applyToReady(lab, ...PRUNE);
    expect(await etcdMembers(lab, 'w1')).toEqual(['w1']);
    expect(await nodeNames(lab)).toEqual(['cp3', 'w1']);
    expect(await on(lab, 'cp2', 'ls -d /etc/kubernetes /var/lib/etcd /var/lib/keelson 2>/dev/null; :')).toBe('');
    await expectNoSteps(lab);
  });
});
