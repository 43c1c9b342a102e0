import { expect, it } from 'vitest';
import { findingsOfRefusal, imported, SMALL, said } from './helpers.js';

const YAML = 'kube_control_plane:\n  hosts:\n    192.0.2.1:';

it.each([
  ['duplicate-address', `${SMALL}w ansible_host=192.0.2.2\n`, 5],
  ['invalid-address', `${SMALL}192.0.2.300\n`, 5],
  ['invalid-value', `${SMALL}[all:vars]\nkube_proxy_mode=fast\n`, 6],
  ['cidr-overlap', `${SMALL}[all:vars]\nkube_pod_subnet=192.0.0.0/16\n`, 2],
  ['group-cycle', `${SMALL}[a:children]\nb\n[b:children]\na\n`, 8],
  ['undefined-group', `${SMALL}[etcd:children]\nkube_master\n`, 6],
  ['host-as-group', `${SMALL}[etcd:children]\n192.0.2.1\n`, 6],
  ['host-without-role', `${SMALL}[harbor]\n192.0.2.9\n`, 6],
  ['misplaced-variable', `${SMALL}ansible_user=ops\n`, 5],
  ['inventory-syntax', `${SMALL}node[3:1]\n`, 5],
  ['inventory-syntax', `${SMALL}[etcd\n192.0.2.1\n`, 5],
  ['unexpected-character', `${SMALL}[all:vars]\nlb_mode=“nginx”\n`, 6],
  ['conflicting-variable', '[kube-master]\n192.0.2.1 timezone=UTC\n192.0.2.2 timezone=GMT\n', 3],
  ['conflicting-variable', `${SMALL}w ansible_host=192.0.2.3\nw ansible_host=192.0.2.4\n`, 6],
  ['undeclared-host', `[all]\n192.0.2.1\n${SMALL}`, 6],
  ['address-needed', `${SMALL}w.example.net\n`, 5],
  ['no-control-plane', '[kube-worker]\n192.0.2.1\n', undefined],
  ['inventory-syntax', 'kube_control_plane:\n  hosts:\n    - 192.0.2.1\n', 2],
])('reads on, and reports %s at its line', async (id, text, line) => {
  const finding = (await imported(text)).findings.find((each) => each.id === id);
  expect([finding?.id, finding?.line]).toEqual([id, line]);
});

it.each([
  `${SMALL}w ansible_ssh_pass=my hunter2`,
  `${SMALL}w ansible_ssh_pass="my hunter2=x`,
  `${SMALL}w ansible_user="root ansible_ssh_pass="hunter2"`,
  `${SMALL}w ansible_user=rootansible_ssh_pass=hunter2`,
  `${SMALL}root:hunter2@192.0.2.3`,
  `${SMALL}ansible_ssh_pass=hunter2`,
  `${SMALL}w ansible_ssh_pass=hunter2 ansible_user="{{ ansible_ssh_pass }}"`,
  `${SMALL}w ansible_ssh_pass=hunter2！`,
  `${YAML} { ansible_password: my,hunter2 }`,
  `${YAML}\n      ansible_password:hunter2`,
  `${YAML}\n      ansible_password: hunter2！`,
  `${YAML}\n      ansible_password: "hunter2`,
  `${YAML}\n      ansible_password: !vault |\n        $ANSIBLE_VAULT;1.1\n        hunter2`,
])('keeps the password out of what %j gives', async (text) => {
  expect(JSON.stringify(await imported(text).catch(findingsOfRefusal))).not.toMatch(/hunter2|！/);
});

const aliases = Array.from({ length: 12 }, (_, i) => `a${i + 1}: &a${i + 1} [${`*a${i}, `.repeat(9)}]`).join('\n');

it.each([
  ['too-many-hosts', '[kube_node]\nn[0:99999999999]'],
  ['too-many-hosts', '[kube_node]\nn[0:999]-[0:999]-[0:999]'],
  ['too-many-hosts', '[kube_node]\na[1:5000]\nb'],
  ['file-too-complex', `[kube_node]\n${'n[1:5000]\n'.repeat(1000)}`],
  ['file-too-complex', `a0: &a0 x\n${aliases}`],
  ['file-too-complex', `[kube_node]\n${'x'.repeat(10_001)}`],
  ['file-too-large', '#'.repeat(5_000_001)],
  ['file-not-text', '\0\0\0\x01\x02'],
  ['file-encrypted', '$ANSIBLE_VAULT;1.1;AES256\n00'],
  ['no-hosts', ''],
  ['unexpected-character', 'all:\n\thosts:\n\t\ta:\n'],
])('refuses with %s (%#)', async (id, text) => {
  const refusal = await imported(text).then(() => ({ findings: [] }), findingsOfRefusal);
  expect(said(refusal, id)).not.toEqual([]);
});
