import type { Command } from 'commander';
import type { HostStatus } from '../operations/status.js';
import { action } from './action.js';
import { operate } from './operate.js';

function table(hosts: HostStatus[]): string {
  const state = ({ reachable, ready }: HostStatus) => (ready ? 'ready' : reachable ? 'not ready' : 'unreachable');
  const rows = [
    ['HOST', 'ROLES', 'STATE', 'VERSION'],
    ...hosts.map((host) => [host.name, host.roles.join(','), state(host), host.version ?? '-']),
  ];
  const widths = [0, 1, 2].map((column) => Math.max(...rows.map((row) => row[column]?.length ?? 0)));
  return rows.map((row) => row.map((cell, column) => cell.padEnd(widths[column] ?? 0)).join('  ')).join('\n');
}

export function addStatus(program: Command): void {
  program
    .command('status')
    .description('show the health of each host')
    .action(
      action(
        (options) =>
          operate(options, async (cluster, signal) => {
            const { status } = await import('../operations/status.js');
            const { hosts, findings } = await status(cluster, { signal });
            return { findings, data: { hosts }, text: table(hosts) };
          }),
        { hosts: [] },
      ),
    );
}
