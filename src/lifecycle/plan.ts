import { byName, isServer } from '../config/cluster.js';
import { preflight } from '../diagnose/preflight.js';
import { error, type Finding, hasError } from '../findings.js';
import type { ClusterStep, Situation } from './context.js';
import { absentServers, guardFindings } from './guards.js';
import { disruptionBlocked } from './health.js';
import { hostSteps } from './host-steps.js';
import { identityFindings } from './identity.js';
import { networkSteps } from './network-steps.js';
import { nodeSteps } from './node-steps.js';
import { memberLists, recordIsStale, recordSteps } from './record-steps.js';
import { serverSteps } from './server-steps.js';
import { bundleFindings } from './software.js';
import { type Standing, standingOf } from './standing.js';
import { verifyStep } from './verify-step.js';

export interface Plan {
  steps: ClusterStep[];
  findings: Finding[];
  /** The findings forbid any change, so there are no steps. */
  refused: boolean;
}

export const apiUnreachable = (evidence?: string): Finding =>
  error(
    'api-unreachable',
    'No API server of the cluster is ready.',
    'Read the logs under /var/log/pods on a control plane.',
    { evidence },
  );

function objections(situation: Situation, standing: Standing): Finding[] {
  const { cluster, hosts } = situation;
  // What foreign hosts say about the cluster means nothing, so nothing is concluded from it.
  const identity = identityFindings(cluster, hosts);
  if (identity.length > 0) return identity;
  return [...guardFindings(situation, standing), ...preflight(cluster, hosts), ...bundleFindings(situation, hosts)];
}

/** Adds what surrounds any change: each host's record before it, the smoke test after it. */
function framed(situation: Situation, standing: Standing, work: ClusterStep[]): ClusterStep[] {
  const membersOf = memberLists(situation, standing);
  const byHost = new Map(situation.hosts.map(({ name }) => [name, [] as ClusterStep[]]));
  for (const step of work) byHost.get(step.host ?? '')?.push(step);
  const records = situation.hosts.flatMap((host) => {
    const steps = byHost.get(host.name) ?? [];
    const concerned = steps.length > 0 || recordIsStale(host, membersOf(host)) || (!standing.founded && isServer(host));
    return concerned ? [recordSteps(situation, standing, host, steps, membersOf(host))] : [];
  });
  const steps = [...records.map(({ open }) => open), ...work];
  if (steps.length === 0 && !situation.api?.littered) return [];
  return [...steps, verifyStep(situation, steps), ...records.map(({ settle }) => settle)];
}

/** A pure function of the file and the facts. Resuming an interrupted run is calling it again. */
export function planCluster(observed: Situation): Plan {
  // Servers go first wherever hosts have to queue, since everything else waits for them.
  const hosts = observed.hosts.toSorted((a, b) => Number(isServer(b)) - Number(isServer(a)) || byName(a, b));
  const situation = { ...observed, hosts };
  const standing = standingOf(situation);
  const objected = objections(situation, standing);
  const findings = [...situation.unreachable, ...objected];
  if (hasError(objected) || findings.some(({ id }) => id === 'host-key-changed'))
    return { steps: [], findings, refused: true };

  const onHosts = [...hosts.flatMap((host) => hostSteps(situation, host)), ...serverSteps(situation, standing)];
  // With the API down, only a repair on the hosts could help. What the API would have shown is then done over.
  const unsettled = hosts.some(({ facts }) => facts.record.value?.state === 'changing');
  if (standing.founded && !situation.api && onHosts.length === 0 && !unsettled) {
    return { steps: [], findings: [...findings, apiUnreachable(situation.apiProblem)], refused: true };
  }
  const steps = framed(situation, standing, [...onHosts, ...nodeSteps(situation), ...networkSteps(situation)]);
  const absent = absentServers(situation);
  if (absent.length > 0 && steps.some((step) => step.disruptive)) findings.push(disruptionBlocked(absent));
  return { steps, findings, refused: false };
}
