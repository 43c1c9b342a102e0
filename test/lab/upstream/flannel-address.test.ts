import { describe, expect, test } from 'vitest';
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
import { disruptiveOf, listOnly } from '../../support/day-two.js';
import { exec } from '../../support/lab.js';
import { holderOf, killProxy, movesOn, VIP } from '../../support/layouts.js';
import { deployMesh, meshConnects } from '../../support/pod-mesh.js';
import { FLANNEL, useMirrors } from '../../support/upstream-programs/mirrors.js';

const SERVERS = ['cp1', 'cp2', 'cp3'];
const HOSTS = [...SERVERS, 'w1', 'w2'];
const ANNOTATION = 'flannel.alpha.coreos.com';

describe('Flannel on hosts whose address is a lease, and whose default route is on another interface', () => {
  const lab = useLab({ controlPlanes: 3, workers: 2, flags: ['--second-interface'] });
  const mirrors = useMirrors(lab);
  const addressOf = (host) => lab.hosts.find(({ name }) => name === host).address;
  const lease = (host) =>
    on(lab, host, `ip address change ${addressOf(host)}/24 dev eth0 valid_lft 86400 preferred_lft 86400`);
  const announced = async (host) =>
    (await objects(lab, 'nodes')).find(({ metadata }) => metadata.name === host).metadata.annotations[
      `${ANNOTATION}/public-ip`
    ];
  const restartFlannel = (host) =>
    kubectl(lab, '-n', 'kube-flannel', 'delete', 'pods', '--field-selector', `spec.nodeName=${host}`);

  async function expectOwnAddresses(hosts) {
    for (const host of hosts) {
      expect(await announced(host)).toBe(addressOf(host));
      expect(await on(lab, host, 'ip -d link show flannel.1')).toContain(`local ${addressOf(host)} dev eth0`);
    }
    await meshConnects(lab, hosts);
  }

  test('a taken health port and a registry out of reach are found before the install', async () => {
    await mirrors.serve(FLANNEL);
    await on(lab, 'w1', 'systemd-run --unit squatter nc -lk 8081');
    const { json } = await lab.keelson(['check', '--json']);
    expect(json.findings.filter(({ severity }) => severity === 'error')).toMatchObject([
      { host: 'w1', message: expect.stringContaining('8081') },
    ]);
    await on(lab, 'w1', 'systemctl stop squatter');
    await on(lab, 'w2', 'ip rule add dport 5000 prohibit');
    expect(causesOf(await lab.keelson(['check', '--json']))).toEqual(['w2: registry-unreachable']);
    await on(lab, 'w2', 'ip rule del dport 5000 prohibit');
    expect(causesOf(await lab.keelson(['check', '--json']))).toEqual([]);
  });

  test('every node uses its address, also one that joins later', async () => {
    await Promise.all(HOSTS.map(lease));
    // The second network carries no VXLAN, as a public one would not.
    const rules =
      'add table bridge public; add chain bridge public forward { type filter hook forward priority 0; }; add rule bridge public forward iifname "*-eth1" udp dport 8472 drop';
    expect(await exec(['nsenter', `--net=${lab.netns()}`, 'nft', rules])).toMatchObject({ code: 0 });
    await editFile(lab, (spec) => Object.assign(spec, { endpoint: { mode: 'vip', address: VIP } }));
    await listOnly(lab, ...SERVERS, 'w1');
    await applyToReady(lab);
    await listOnly(lab, ...HOSTS);
    await applyToReady(lab);
    await deployMesh(lab);
    await expectOwnAddresses(HOSTS);
    await expectNoSteps(lab);
  });

  test('pods reach each other after the VIP has left a host on which Flannel started beside it', async () => {
    await restartFlannel(await holderOf(lab, SERVERS));
    await kubectl(lab, '-n', 'kube-flannel', 'rollout', 'status', 'daemonset/kube-flannel-ds', '--timeout=120s');
    await movesOn(lab, SERVERS, (holder) => killProxy(lab, holder));
    await expectOwnAddresses(HOSTS);
  });

  test('and after its next holder has lost power', async () => {
    const lost = await movesOn(lab, SERVERS, (holder) => lab.control('stop', holder));
    await expectOwnAddresses(HOSTS.filter((host) => host !== lost));
    await lab.control('start', lost);
    await lease(lost);
    await becomesHealthy(lab);
    await expectOwnAddresses(HOSTS);
  });

  test('a node that announces the wrong address is repaired', async () => {
    await kubectl(lab, 'annotate', 'node/w1', `${ANNOTATION}/node-public-ip-`);
    await restartFlannel('w1');
    await eventually(async () => expect(await announced('w1')).toBe('198.19.0.101'));
    expect(disruptiveOf(await applyToReady(lab))).toEqual(['flannel:w1']);
    await expectOwnAddresses(HOSTS);
    await expectNoSteps(lab);
  });

  // This is how K3s's Flannel chooses.
  test('a Flannel that is told only the interface passes over the VIP', async () => {
    const args = ['--ip-masq', '--kube-subnet-mgr', '--iface=eth0'];
    await editFile(lab, ({ addons }) => Object.assign(addons[0], { values: { flannel: { args } } }));
    await applyToReady(lab);
    const holder = await holderOf(lab, SERVERS);
    expect(await kubectl(lab, 'get', `node/${holder}`, '-o', 'yaml')).not.toContain('node-public-ip');
    expect(await on(lab, holder, `ip -o address show to ${VIP}/32`)).toMatch(/scope global deprecated/);
    await expectOwnAddresses(HOSTS);
  });
});
