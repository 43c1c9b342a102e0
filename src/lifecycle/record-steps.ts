import { isDeepStrictEqual } from 'node:util';
import { byName, isServer } from '../config/cluster.js';
import { runsKubelet } from '../config/layout.js';
import type { Seen } from '../facts/host.js';
import { type HostRecord, type Member, RECORD_FORMAT, RECORD_PATH } from '../facts/record.js';
import { runtimeData } from '../host/containerd.js';
import { isActive } from '../host/units.js';
import { type ClusterStep, type Situation, STEP, stepId } from './context.js';
import { builtInSettings } from './settings.js';
import { softwareOf } from './software.js';
import { isReplacing, type Standing } from './standing.js';

const asMember = ({ name, address, roles, ssh, facts }: Seen): Member => ({
  name,
  address,
  roles,
  ssh: { host: ssh.host ?? address, ...(ssh.port && { port: ssh.port }) },
  hostKeys: facts.hostKeys,
});

/** Servers list every member. Other hosts list the servers, so that adding a worker rewrites few records. */
export function memberLists({ hosts }: Situation, standing: Standing): (host: Seen) => Member[] {
  const all = [
    ...new Map([...standing.members, ...hosts.map((host) => [host.name, asMember(host)] as const)]).values(),
  ].sort(byName);
  const servers = all.filter(isServer);
  return (host) => (isServer(host) ? all : servers);
}

/** How a host is reached differs between operators, and is no reason to change anything. */
const identities = (members: Member[]) => members.map(({ name, address, hostKeys }) => ({ name, address, hostKeys }));

export function recordIsStale(host: Seen, members: Member[]): boolean {
  const record = host.facts.record.value;
  return record?.state !== 'settled' || !isDeepStrictEqual(identities(record.members), identities(members));
}

function nextRecord(
  situation: Situation,
  standing: Standing,
  host: Seen,
  steps: ClusterStep[],
  members: Member[],
): HostRecord {
  const { cluster, distribution } = situation;
  const { facts } = host;
  const old = facts.record.value;
  const { runtime, programs } = softwareOf(situation, host);
  const exists = (path: string) => facts.texts.has(path) || facts.programs.has(path);
  const files = steps
    .flatMap((step) => step.files ?? [])
    .map(({ path, digest }) => [path, { digest, original: old?.files[path]?.original ?? exists(path) }]);
  const units = steps.flatMap(({ unit }) =>
    unit ? [[unit, old?.units[unit] ?? { original: isActive(host, unit) }]] : [],
  );
  const data = runsKubelet(host) ? [...distribution.data(cluster, host), ...runtimeData(cluster)] : [];
  return {
    ...old,
    format: RECORD_FORMAT,
    cluster: { id: standing.clusterId, name: cluster.spec.name },
    host: host.name,
    state: 'changing',
    founded: standing.founded,
    founders: standing.founders,
    replacing: isReplacing(situation, host),
    settings: builtInSettings(situation, host),
    versions: Object.fromEntries([...runtime, ...programs].map(({ component, version }) => [component, version])),
    files: { ...old?.files, ...Object.fromEntries(files) },
    units: { ...old?.units, ...Object.fromEntries(units) },
    packages: old?.packages ?? [],
    data: old?.data.length ? old.data : data.filter((path) => !facts.present.has(path)),
    members,
  };
}

/**
 * A host's record names every change before it is made, and says `changing` until the smoke test has passed.
 * That is how a run killed at its very end still gets finished.
 */
export function recordSteps(
  situation: Situation,
  standing: Standing,
  host: Seen,
  steps: ClusterStep[],
  members: Member[],
) {
  const open: ClusterStep = {
    id: stepId('record', host),
    host: host.name,
    summary: `${host.facts.record.value ? 'Update' : 'Write'} ${RECORD_PATH}`,
    lane: 'host',
    run: (run) => run.records.write(host, nextRecord(situation, standing, host, steps, members)),
  };
  const settle: ClusterStep = {
    id: stepId('settle', host),
    host: host.name,
    summary: 'Record that the host is done',
    lane: 'host',
    needs: [open.id, ...steps.map(({ id }) => id), STEP.smokeTest],
    run: (run) => run.records.update(host, () => ({ state: 'settled', founded: true, replacing: false })),
  };
  return { open, settle };
}
