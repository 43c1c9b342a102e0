import type { Finding } from '../findings.js';
import { installationGaps } from './installable.js';
import { type LoadedCluster, loadCluster } from './load.js';

/** Loads a cluster file, and adds as warnings what `plan` and `apply` would still ask for. */
export async function validateCluster(path: string): Promise<LoadedCluster> {
  const { cluster, findings } = await loadCluster(path);
  const gaps = installationGaps(cluster).map((gap): Finding => ({ ...gap, severity: 'warning', file: path }));
  return { cluster, findings: [...findings, ...gaps] };
}
