import { expect } from 'vitest';
import { editFile, eventually, kubectl, on } from './cluster.js';
import { exec } from './lab.js';

export const VIP = '198.18.0.250';

/** Gives hosts other roles, by name, and the file further sections. */
export const arrange = (lab, roles, sections) =>
  editFile(lab, (spec) => {
    for (const host of spec.hosts) host.roles = roles[host.name] ?? host.roles;
    for (const [key, section] of Object.entries(sections)) spec[key] = { ...spec[key], ...(section as object) };
  });

async function holders(lab, names) {
  const holds = async (name) =>
    (await exec(['nsenter', `--net=${lab.netns(name)}`, 'ip', 'address'])).stdout.includes(VIP);
  const held = await Promise.all(names.map(holds));
  return names.filter((_, index) => held[index]);
}

export const holderOf = (lab, names) =>
  eventually(async () => {
    const found = await holders(lab, names);
    expect(found).toHaveLength(1);
    return found[0];
  }, 30);

export const killProxy = (lab, host) => on(lab, host, 'systemctl kill -s KILL keelson-proxy');

/** Strikes the holder, and waits until another has the address and answers on it. */
export async function movesOn(lab, candidates, fault) {
  const before = await holderOf(lab, candidates);
  await fault(before);
  const others = candidates.filter((name) => name !== before);
  await holderOf(lab, others);
  const ping = () => kubectl(lab, 'get', '--raw', '/livez/ping');
  // The proxy may close one connection as it gives up on the dead server. It may not leave it hanging.
  const answer = await ping().catch((cause) =>
    /EOF|connection reset/.test(cause.message) ? ping() : Promise.reject(cause),
  );
  expect(answer).toBe('ok');
  return before;
}
