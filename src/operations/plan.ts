import { randomUUID } from 'node:crypto';
import { type Bundle, openBundle } from '../artifacts/bundle.js';
import type { Cluster } from '../config/cluster.js';
import { requireInstallable } from '../config/installable.js';
import { resolvePath } from '../config/paths.js';
import { type StepView, viewOf } from '../engine/step.js';
import { error, type Finding, InputError } from '../findings.js';
import type { Observation, Situation } from '../lifecycle/context.js';
import { droppedMembers } from '../lifecycle/identity.js';
import { observeApiServers } from '../lifecycle/observe.js';
import { type Plan, planCluster } from '../lifecycle/plan.js';
import { isUpgrading } from '../lifecycle/skew.js';
import { namesOf } from '../util/text.js';
import { type Session, type SessionOptions, withSession } from './session.js';

export interface PlanResult {
  steps: StepView[];
  findings: Finding[];
}

export function requireListed(cluster: Cluster, option: string, names: readonly string[]): void {
  const unknown = names.filter((name) => !cluster.hosts.some((host) => host.name === name));
  if (unknown.length === 0) return;
  const message = `${option} names ${unknown.join(', ')}, which the file does not list.`;
  throw new InputError(error('unknown-host', message, `Choose from ${namesOf(cluster.hosts)}.`));
}

/** Everything that can be found wrong without contacting a host. */
export function checkInputs(cluster: Cluster, { replace = [], limit, prune }: SessionOptions): Promise<Bundle> {
  requireListed(cluster, '--replace', replace);
  if (limit?.length === 0) throw new InputError(error('usage', '--limit names no host.', 'Name at least one.'));
  // With --prune, the limit may name hosts that have left the file.
  if (!prune) requireListed(cluster, '--limit', limit ?? []);
  requireInstallable(cluster);
  return openBundle(resolvePath(cluster.directory, cluster.spec.artifacts.bundle ?? ''));
}

export type Planner = (situation: Situation) => Plan;
export type Planned = { situation: Situation; plan: Plan };

export async function observeAndPlan(
  session: Session,
  { manifest }: Bundle,
  planner: Planner = planCluster,
  earlier?: Observation,
): Promise<Planned> {
  const { cluster, distribution, replace, options } = session;
  const observed = await session.observe(earlier);
  const intent = { replace, prune: options.prune, limit: options.limit && new Set(options.limit) };
  const situation: Situation = { cluster, distribution, manifest, ...intent, newClusterId: randomUUID(), ...observed };
  const plan = planner(situation);
  const dropped = droppedMembers(cluster, observed.hosts).map(({ name }) => name);
  requireListed(cluster, '--limit', options.limit?.filter((name) => !dropped.includes(name)) ?? []);
  const controlPlanes = session.builtControlPlanes(observed);
  const restarts = plan.steps.some(
    ({ disruptive, host }) => disruptive && controlPlanes.some(({ name }) => name === host),
  );
  if (!observed.api || !restarts) return { situation, plan };
  const servers = controlPlanes.map((host) => session.apiServer(host));
  const api = { ...observed.api, ...(await observeApiServers(servers, isUpgrading(situation))) };
  return { situation: { ...situation, api }, plan: planner({ ...situation, api }) };
}

/** A diff shows what is on the host now, and anyone may have put a secret there. */
export const resultOf = (session: Session, { steps, findings }: Plan): PlanResult => ({
  steps: steps.map(viewOf).map((step) => ({ ...step, diff: step.diff && session.redactor.clean(step.diff) })),
  findings,
});

/** What `apply` would do. It changes nothing on the hosts. */
export async function plan(cluster: Cluster, options: SessionOptions = {}): Promise<PlanResult> {
  const bundle = await checkInputs(cluster, options);
  return withSession(cluster, 'plan', options, async (session) =>
    resultOf(session, (await observeAndPlan(session, bundle)).plan),
  );
}
