import type { Command } from 'commander';
import { hasError } from '../findings.js';
import { action, collect } from './action.js';
import { operate } from './operate.js';
import { renderPlan } from './render-plan.js';

export const REPLACE_OPTION = [
  '--replace <host>',
  'accept a reinstalled machine under this name (repeatable)',
  collect,
] as const;
export const NOTHING_TO_DO = 'The cluster matches the file. Nothing to do.';

export function addPlan(program: Command): void {
  program
    .command('plan')
    .description('show what apply would change, with diffs')
    .option('--check', 'exit with status 3 if there is something to change')
    .option(...REPLACE_OPTION)
    .action(
      action<{ check?: boolean; replace?: string[] }>(
        (options) =>
          operate(options, async (cluster, signal) => {
            const { plan } = await import('../operations/plan.js');
            const { steps, findings } = await plan(cluster, { replace: options.replace, signal });
            const failed = hasError(findings);
            const text = steps.length > 0 ? renderPlan(steps, () => true) : failed ? undefined : NOTHING_TO_DO;
            return {
              findings,
              data: { steps },
              text,
              exitCode: options.check && steps.length > 0 && !failed ? 3 : undefined,
            };
          }),
        { steps: [] },
      ),
    );
}
