import { isControlPlane } from '../config/cluster.js';
import { memberOf, waitForQuorum } from '../etcd/members.js';
import { error, KeelsonError } from '../findings.js';
import { isReady, NODES, type Node, named } from '../kube/objects.js';
import { CommandError } from '../remote/remote.js';
import { namesOf } from '../util/text.js';
import { waitFor } from '../util/wait.js';
import type { ClusterStep, Run, Situation } from './context.js';
import { absentServers } from './guards.js';
import { hasEtcdData, standingOf } from './standing.js';

const GATE_SECONDS = 120;

export function waitForApiServer(run: Run, host: { name: string }, seconds: number): Promise<true> {
  const transient = (cause: unknown) => !(cause instanceof CommandError && cause.connectionLost);
  const wait = { what: `the API server on ${host.name} to be ready`, seconds, signal: run.signal, transient };
  return waitFor(wait, () => run.apiServer(host).assertReady());
}

export const disruptionBlocked = (absent: { name: string }[]) =>
  error(
    'disruption-blocked',
    `Disruptive steps wait while a control-plane or etcd host does not answer: ${namesOf(absent)}.`,
    'Bring it back and run `keelson apply` again.',
  );

/** Before a host is disturbed, every other server must be healthy, and so must the host disturbed before it. */
export function healthGate(run: Run, situation: Situation): (step: ClusterStep) => Promise<void> {
  const { founded, etcdMembers } = standingOf(situation);
  const { hosts, distribution, api } = situation;
  const absent = absentServers(situation);
  const voters = hosts.filter((host) => hasEtcdData(situation, host) && !memberOf(etcdMembers, host)?.learner);
  const controlPlanes = hosts.filter((host) => isControlPlane(host) && distribution.progress(host.facts).controlPlane);
  let previous: string | undefined;

  return async (step) => {
    if (absent.length > 0) throw new KeelsonError(disruptionBlocked(absent));
    if (!founded) return;
    const others = <T extends { name: string }>(list: T[]) => list.filter(({ name }) => name !== step.host);
    await Promise.all([
      ...others(voters).map((host) => waitForQuorum(run, host, GATE_SECONDS)),
      ...others(controlPlanes).map((host) => waitForApiServer(run, host, GATE_SECONDS)),
    ]);
    // The Node of a machine being replaced is Ready in name only, and about to go.
    const wasServing =
      previous && previous !== step.host && isReady(api?.nodes.get(previous)) && !situation.replace.has(previous);
    if (previous && wasServing) {
      const wait = { what: `${previous} to be Ready again`, seconds: GATE_SECONDS };
      await run.api.until(named(NODES, previous), wait, ([node]: Node[]) => isReady(node));
    }
    previous = step.host;
  };
}
