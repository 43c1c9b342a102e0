import type { Cluster } from '../config/cluster.js';
import { distributionNamed } from '../distros/index.js';
import { runSteps } from '../engine/scheduler.js';
import { type Step, type StepView, viewOf } from '../engine/step.js';
import type { Seen } from '../facts/host.js';
import { type Finding, info, KeelsonError, warning } from '../findings.js';
import { RecordStore } from '../host/records.js';
import { LANES } from '../lifecycle/context.js';
import { droppedMembers, identityFindings } from '../lifecycle/identity.js';
import { cleanHost } from '../lifecycle/removal-steps.js';
import { requireName } from './confirm.js';
import { explainFailure } from './failure.js';
import { type Session, type SessionOptions, withSession } from './session.js';

export interface ResetOptions extends SessionOptions {
  /** The cluster's name, as proof that this one is meant. */
  confirm: string | undefined;
}

const isOurs = (host: Seen): boolean => host.facts.record.value !== undefined;

// The file may name another by now.
function builtWith({ cluster, distribution }: Session, { facts }: Seen) {
  const recorded = String(facts.record.value?.settings['kubernetes.distribution']);
  return (recorded !== cluster.spec.kubernetes.distribution && distributionNamed(recorded)) || distribution;
}

async function lockedHosts(session: Session) {
  const first = await session.observeHosts();
  const objections = [
    ...first.unreachable.filter(({ id }) => id === 'host-key-changed'),
    ...identityFindings(session.cluster, first.hosts),
  ];
  if (objections.length > 0) throw new KeelsonError(objections);
  await session.lock(first.hosts.filter(isOurs));
  const locked = await session.observeHosts(first.hosts.filter(isOurs));
  const untouched = first.hosts
    .filter((host) => !isOurs(host))
    .map(({ name: host }) =>
      info('nothing-to-reset', `Keelson has installed nothing on ${host}.`, 'Nothing needs doing.', { host }),
    );
  const spared = droppedMembers(session.cluster, locked.hosts).map(({ name: host }) =>
    warning(
      'host-not-in-file',
      `${host} is a member and is not in the file, so it keeps its keys and data.`,
      'Reset it with a file that lists it.',
      { host },
    ),
  );
  const { directory } = session.cluster.spec.backup;
  const kept = locked.hosts
    .filter(({ facts }) => facts.present.has(directory))
    .map(({ name: host }) =>
      info(
        'backups-kept',
        `The backups in ${directory} stay on ${host}. They hold the cluster's keys.`,
        'Delete them once you need them no more.',
        { host },
      ),
    );
  const findings = [...first.unreachable, ...locked.unreachable, ...kept, ...spared, ...untouched];
  return { hosts: locked.hosts.filter(isOurs), findings };
}

/** Destroys the cluster: removes what Keelson installed on each host, and restores the files it replaced. */
export async function reset(
  cluster: Cluster,
  options: ResetOptions,
): Promise<{ steps: StepView[]; findings: Finding[] }> {
  requireName(cluster, options.confirm, 'reset', 'destroys all data of');
  return withSession(cluster, 'reset', options, async (session) => {
    const { hosts, findings } = await lockedHosts(session);
    const remote = (host: { name: string }) => session.connections.to(host);
    const records = new RecordStore(hosts, remote);
    const steps = hosts.map(
      (host): Step<undefined> => ({
        id: `reset:${host.name}`,
        host: host.name,
        summary: 'Remove what Keelson installed',
        lane: 'host',
        run: () =>
          cleanHost({ cluster, signal: session.signal, records, remote, distribution: builtWith(session, host) }, host),
      }),
    );
    // Nothing is left to protect, so the hosts go together and not one by one.
    await runSteps(steps, undefined, {
      signal: session.signal,
      lanes: LANES,
      gate: async () => {},
      onEvent: (event) => options.onEvent?.(event),
      onFailure: async (step, cause) => void findings.push(...(await explainFailure(session, step, cause))),
    });
    session.signal.throwIfAborted();
    return { steps: steps.map((step) => ({ ...viewOf(step), disruptive: true })), findings };
  });
}
