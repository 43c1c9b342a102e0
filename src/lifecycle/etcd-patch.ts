import semver, { type SemVer } from 'semver';
import type { BundleImage, Manifest } from '../artifacts/manifest.js';
import { select } from '../artifacts/select.js';
import { isEtcd } from '../config/cluster.js';
import type { Distribution } from '../distros/distribution.js';
import { leadsTo, needsPatchFirst } from '../etcd/upgrade-rules.js';
import type { Seen } from '../facts/host.js';
import type { Goal } from './context.js';

/*
 * A minor version of etcd may follow only a late patch release of the one before. Members that are older get that
 * release first, in the same run.
 */

export const wantedEtcd = (manifest: Manifest): SemVer | null =>
  semver.coerce(select(manifest, 'images', { component: 'etcd' })?.version);

export const etcdVersionOf = (distribution: Distribution, { facts }: Seen): SemVer | null =>
  semver.coerce(distribution.progress(facts).versions.etcd);

export function needsEtcdPatch({ manifest, distribution }: Pick<Goal, 'manifest' | 'distribution'>, host: Seen) {
  const [running, wanted] = [etcdVersionOf(distribution, host), wantedEtcd(manifest)];
  return running !== null && wanted !== null && needsPatchFirst(running, wanted);
}

/** The image that the member has to run first. Nothing if it needs none, or if the bundle lacks it. */
export function etcdPatchImage(goal: Goal, host: Seen): BundleImage | undefined {
  const wanted = wantedEtcd(goal.manifest);
  if (!wanted || !isEtcd(host) || !needsEtcdPatch(goal, host)) return undefined;
  return goal.manifest.images.find(({ component, arch, version }) => {
    const patch = component === 'etcd' && arch === host.facts.arch && semver.coerce(version);
    return patch && leadsTo(patch, wanted);
  });
}
