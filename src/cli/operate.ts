import type { Cluster } from '../config/cluster.js';
import type { GlobalOptions } from './action.js';
import { failure, type Outcome } from './output.js';

/** Loads the cluster file and runs an operation on it. The first Ctrl-C stops it in good order, the second at once. */
export async function operate(
  options: GlobalOptions,
  work: (cluster: Cluster, signal: AbortSignal) => Promise<Outcome>,
): Promise<Outcome> {
  const { loadCluster } = await import('../config/load.js');
  const { cluster, findings } = await loadCluster(options.file);
  const abort = new AbortController();
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.once(signal, () => abort.abort());
  const outcome = await work(cluster, abort.signal).catch(failure);
  return { ...outcome, findings: [...outcome.findings, ...findings] };
}
