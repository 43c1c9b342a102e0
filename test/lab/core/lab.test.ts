import { once } from 'node:events';
import { existsSync, readdirSync, readFileSync, readlinkSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { cli, exec, startLab, type TestLab } from '../../support/lab.js';

const GLOBAL_SETTINGS = `vm/overcommit_memory vm/panic_on_oom vm/max_map_count kernel/panic kernel/panic_on_oops
  kernel/pid_max kernel/core_pattern kernel/hostname kernel/keys/root_maxkeys fs/file-max fs/nr_open
  net/ipv4/ip_forward`.split(/\s+/);
const globalSettings = () => GLOBAL_SETTINGS.map((name) => readFileSync(`/proc/sys/${name}`, 'utf8'));

const UNPINNED = ['-o', 'StrictHostKeyChecking=no', '-o', 'UserKnownHostsFile=/dev/null', '-o', 'BatchMode=yes'];

describe('a lab of two hosts', () => {
  const before = globalSettings();
  let lab: TestLab;
  const output = async (host, line) => {
    const { code, stdout, stderr } = await lab.ssh(host, line);
    expect(code, stderr).toBe(0);
    return stdout.trim();
  };
  const reaches = async (from, address) => (await lab.ssh(from, `nc -z -w 1 ${address} 22`)).code === 0;
  const identity = (host) => output(host, 'cat /etc/machine-id /etc/ssh/*.pub');

  beforeAll(async () => {
    lab = await startLab({ controlPlanes: 1, workers: 1 });
  });
  afterAll(() => lab?.down());

  test('hosts are bare, healthy and distinct', async () => {
    const absent = 'python python3 containerd runc kubeadm haproxy iptables conntrack nft';
    expect(await output('cp1', `for name in ${absent}; do command -v $name; done; true`)).toBe('');
    expect(await output('w1', 'systemctl is-system-running --wait; hostname')).toBe('running\nw1');
    const lines = `${await identity('cp1')}\n${await identity('w1')}`.split('\n');
    expect(new Set(lines).size).toBe(4);
  });

  test('there is no route out', async () => {
    const { stdout } = await exec(['nsenter', `--net=${lab.netns()}`, 'ip', '-json', 'route']);
    expect(JSON.parse(stdout).map((route) => route.dst)).toEqual(['198.18.0.0/24']);
    expect(await output('cp1', 'ip route show default')).toMatch(/^default via 198.18.0.1 dev eth0$/);
  });

  test('ssh and shell pass on arguments, input and status', async () => {
    const ssh = ['lab', 'ssh', 'cp1', '--dir', lab.dir, '--'];
    expect((await cli([...ssh, 'printf', '<%s>', 'a b', '$c', '--json'])).stdout).toBe('<a b><$c><--json>');
    expect(await cli([...ssh, 'cat; exit 7'], { input: 'in' })).toMatchObject({ code: 7, stdout: 'in' });
    const shell = await cli(['lab', 'shell', '--dir', lab.dir, '--json', '--', 'sh', '-c', 'echo $KUBECONFIG; exit 3']);
    expect(shell).toMatchObject({ code: 3, json: { stdout: `${join(lab.dir, 'lab.kubeconfig')}\n` } });
    expect((await lab.kubectl('version', '--client')).stdout).toContain('v1.34.3');
    expect((await cli(['lab', 'stop', 'w9', '--dir', lab.dir])).code).toBe(2);
    expect((await cli(['lab', 'up', '--dir', lab.dir])).code).toBe(2);
  });

  test('ssh works from an ordinary shell', async () => {
    const ssh = ['ssh', '-F', 'ssh_config', '-i', 'lab_key', ...UNPINNED, 'root@198.18.0.101', 'hostname'];
    expect((await exec(ssh, { cwd: lab.dir })).stdout).toBe('w1\n');
  });

  test('a power cycle keeps the disk and applies sysctl.d', async () => {
    const earlier = await identity('w1');
    await output('w1', 'echo kept >/var/lib/note; echo net.ipv4.ip_default_ttl=77 >/etc/sysctl.d/ttl.conf');
    await lab.control('stop', 'w1');
    expect(await reaches('cp1', '198.18.0.101')).toBe(false);
    await lab.control('start', 'w1');
    expect(await output('w1', 'cat /var/lib/note /proc/sys/net/ipv4/ip_default_ttl')).toBe('kept\n77');
    expect(await identity('w1')).toBe(earlier);
  });

  test('a cut host keeps its carrier and routes until it is healed', async () => {
    const routes = async () => (await exec(['nsenter', `--net=${lab.netns('w1')}`, 'ip', 'route'])).stdout;
    const connected = await routes();
    await lab.control('cut', 'w1');
    expect(await reaches('cp1', '198.18.0.101')).toBe(false);
    expect(connected).toContain('default');
    expect(await routes()).toBe(connected);
    await lab.control('heal', 'w1');
    expect(await reaches('w1', '198.18.0.11')).toBe(true);
  });

  test('a wiped host is bare and has a new identity', async () => {
    const earlier = await identity('w1');
    await lab.control('wipe', 'w1');
    expect(await output('w1', 'ls /var/lib/note /etc/sysctl.d/ttl.conf 2>/dev/null; true')).toBe('');
    for (const line of (await identity('w1')).split('\n')) expect(earlier).not.toContain(line);
  });

  test('down leaves only what was not the lab’s, and no global setting changed', async () => {
    await output('cp1', 'sysctl -w kernel.panic=99; ! echo 1234567 >/proc/sys/fs/nr_open');
    const key = await output('cp1', 'cat /etc/ssh/*.pub');
    writeFileSync(join(lab.dir, 'known_hosts'), `cp1 ${key}\nother ssh-ed25519 AAAA\n`);
    const init = readlinkSync(lab.netns('cp1'));
    const id = lab.netns().split('/').at(-2);
    const lingering = lab.spawnKeelson(['lab', 'shell', '--dir', lab.dir, '--', 'sh', '-c', 'echo; exec sleep 600']);
    await once(lingering.stdout, 'data');
    const ended = once(lingering, 'close');

    expect((await cli(['lab', 'down', '--dir', lab.dir])).code).toBe(0);
    await ended;
    expect(existsSync(init)).toBe(false);
    expect(readFileSync('/proc/self/mountinfo', 'utf8')).not.toMatch(new RegExp(`${id}|${lab.dir}`));
    expect((await exec(['find', '/sys/fs/cgroup', '/run', '-name', `*${id}*`])).stdout).toBe('');
    expect(readdirSync(lab.dir)).toEqual(['known_hosts']);
    expect(readFileSync(join(lab.dir, 'known_hosts'), 'utf8')).toBe('other ssh-ed25519 AAAA\n');
    expect(globalSettings()).toEqual(before);
  });
});

describe('a lab behind a jump host, with a second interface', () => {
  let lab: TestLab;
  beforeAll(async () => {
    lab = await startLab({ controlPlanes: 1, workers: 0, flags: ['--jump-host', '--second-interface'] });
  });
  afterAll(() => lab?.down());

  test('the default route is on eth1', async () => {
    expect((await lab.ssh('cp1', 'ip route show default')).stdout).toContain('via 198.19.0.1 dev eth1');
  });

  test('ops logs in only through the jump host, and sudo has a password of its own', async () => {
    const askpass = join(lab.dir, 'askpass');
    const script = '#!/bin/sh\ncase $1 in *gate@*) cat jump-password ;; *) cat ssh-password ;; esac\n';
    writeFileSync(askpass, script, { mode: 0o700 });
    const options = { cwd: lab.dir, env: { SSH_ASKPASS: askpass, SSH_ASKPASS_REQUIRE: 'force' } };
    const ssh = ['ssh', '-F', 'ssh_config', ...UNPINNED.slice(0, 4), '-o', 'NumberOfPasswordPrompts=1'];
    const sudo = (file) =>
      exec(
        [...ssh, '-o', `ProxyCommand=${ssh.join(' ')} -W %h:%p gate@198.18.0.2`, 'ops@198.18.0.11', 'sudo -S id -u'],
        {
          ...options,
          input: `${readFileSync(join(lab.dir, file))}\n`,
        },
      );
    const [right, wrong, direct] = await Promise.all([
      sudo('sudo-password'),
      sudo('ssh-password'),
      exec(['nsenter', `--net=${lab.netns()}`, ...ssh, 'ops@198.18.0.11', 'true'], options),
    ]);
    expect(right.stdout, right.stderr).toBe('0\n');
    expect(wrong.code).toBe(1);
    expect(direct.stderr).toContain('Permission denied');
    expect(statSync(join(lab.dir, 'sudo-password')).mode & 0o777).toBe(0o600);
  });
});
