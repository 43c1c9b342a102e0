import type { Step } from './step.js';

/** Throws where the scheduler would hang or lose a step. */
export function checkGraph<Context>(steps: readonly Step<Context>[]): void {
  const byId = new Map(steps.map((step) => [step.id, step]));
  if (byId.size !== steps.length) throw new Error('Two steps of the plan share an id.');
  const state = new Map<string, 'open' | 'closed'>();
  const visit = (id: string): void => {
    const step = byId.get(id);
    if (!step || state.get(id) === 'closed') return;
    if (state.has(id)) throw new Error(`Step ${id} waits for itself.`);
    state.set(id, 'open');
    for (const earlier of [step.needs, step.needsOne, step.after]) earlier?.forEach(visit);
    state.set(id, 'closed');
  };
  for (const step of steps) visit(step.id);
}
