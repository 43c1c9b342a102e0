import { error, type Finding, InputError } from '../findings.js';
import { tooOldToChange } from './adopted.js';
import type { Cluster } from './cluster.js';

/** What a valid file may leave out but an installation cannot do without. */
export function installationGaps({ spec, file }: Cluster): Finding[] {
  const gaps: Finding[] = [];
  if (spec.network.cni === undefined) {
    const fix = 'Set network.cni to bridge if the hosts share a flat network, or to none to install a CNI yourself.';
    gaps.push(error('missing-cni', 'network.cni is not set; plan and apply need it.', fix, { file }));
  }
  if (spec.artifacts.bundle === undefined) {
    const message = 'artifacts.bundle is not set; plan and apply need it, because this release downloads nothing.';
    gaps.push(error('missing-bundle', message, 'Set artifacts.bundle to the folder of an offline bundle.', { file }));
  }
  return gaps;
}

export function requireChangeable({ spec }: Cluster): void {
  const findings = tooOldToChange(spec.kubernetes.version);
  if (findings.length > 0) throw new InputError(findings);
}

export function requireInstallable(cluster: Cluster): void {
  requireChangeable(cluster);
  const gaps = installationGaps(cluster);
  if (gaps.length > 0) throw new InputError(gaps);
}
