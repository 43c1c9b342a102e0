import { randomUUID } from 'node:crypto';
import { type Bundle, openBundle } from '../artifacts/bundle.js';
import type { Cluster } from '../config/cluster.js';
import { requireInstallable } from '../config/installable.js';
import { resolvePath } from '../config/paths.js';
import { type StepView, viewOf } from '../engine/step.js';
import { error, type Finding, InputError } from '../findings.js';
import type { Observation, Situation } from '../lifecycle/context.js';
import { type Plan, planCluster } from '../lifecycle/plan.js';
import { namesOf } from '../util/text.js';
import { type Session, type SessionOptions, withSession } from './session.js';

export interface PlanResult {
  steps: StepView[];
  findings: Finding[];
}

/** Everything that can be found wrong without contacting a host. */
export function checkInputs(cluster: Cluster, { replace = [] }: SessionOptions): Promise<Bundle> {
  const unknown = replace.filter((name) => !cluster.hosts.some((host) => host.name === name));
  if (unknown.length > 0) {
    const message = `--replace names ${unknown.join(', ')}, which the file does not list.`;
    throw new InputError(error('unknown-host', message, `Choose from ${namesOf(cluster.hosts)}.`));
  }
  requireInstallable(cluster);
  return openBundle(resolvePath(cluster.directory, cluster.spec.artifacts.bundle ?? ''));
}

export async function observeAndPlan(session: Session, { manifest }: Bundle, earlier?: Observation) {
  const { cluster, distribution, replace } = session;
  const observed = await session.observe(earlier);
  const situation: Situation = { cluster, distribution, manifest, replace, newClusterId: randomUUID(), ...observed };
  return { situation, plan: planCluster(situation) };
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
