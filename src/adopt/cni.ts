import type { Cluster } from '../config/cluster.js';
import type { Seen } from '../facts/host.js';
import type { Program } from '../host/programs.js';

/** An adopted cluster's CNI brings plugins of its own, under the usual names. */
export const sparingCni = ({ spec }: Cluster, { facts }: Seen, programs: Program[]): Program[] =>
  programs.filter(({ component, path }) => !(spec.adopted && component === 'cni-plugins' && facts.programs.has(path)));
