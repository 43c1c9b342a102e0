import { isEtcd, isServer } from '../config/cluster.js';
import type { EtcdMember } from '../facts/etcd.js';
import type { Seen } from '../facts/host.js';
import type { Member } from '../facts/record.js';
import type { Situation } from './context.js';

/** What the hosts, taken together, say about the cluster. */
export interface Standing {
  clusterId: string;
  founded: boolean;
  /** The hosts that form, or formed, the first etcd. */
  founders: string[];
  /** Every machine that a record names, in the file or not. */
  members: Map<string, Member>;
  /** etcd's own list, if a quorum answered. */
  etcdMembers?: EtcdMember[];
  /** Hosts whose etcd answered as part of a quorum. */
  voters: Seen[];
}

export const holdsEtcdFiles = ({ cluster, distribution }: Situation, host: Seen): boolean =>
  host.facts.present.has(distribution.etcd(cluster).data);

/** `--replace` gives up on the data of a member that is silent while the others have a quorum. */
export function hasEtcdData(situation: Situation, host: Seen): boolean {
  const answers = ({ facts }: Seen) => facts.etcdMembers !== undefined;
  const givenUp = situation.replace.has(host.name) && !answers(host) && situation.hosts.some(answers);
  return holdsEtcdFiles(situation, host) && !givenUp;
}

/** Whether what the cluster remembers of an earlier machine of this name may be cleared. */
export const isReplacing = (situation: Situation, host: Seen): boolean =>
  situation.replace.has(host.name) || host.facts.record.value?.replacing === true;

export function standingOf(situation: Situation): Standing {
  const { cluster, hosts } = situation;
  // Servers last: theirs are the fullest lists of members, and so they win.
  const records = [...hosts.filter((host) => !isServer(host)), ...hosts.filter(isServer)].flatMap(
    ({ facts }) => facts.record.value ?? [],
  );
  const voters = hosts.filter(({ facts }) => facts.etcdMembers);
  const begun = hosts.find((host) => isEtcd(host) && situation.distribution.progress(host.facts).etcd);
  const settled = records.find((record) => record.founded) ?? begun?.facts.record.value;
  return {
    clusterId: records[0]?.cluster.id ?? situation.newClusterId,
    founded: records.some((record) => record.founded),
    founders:
      settled?.founders ??
      cluster.hosts
        .filter(isEtcd)
        .map(({ name }) => name)
        .sort(),
    members: new Map(records.flatMap((record) => record.members.map((member) => [member.name, member] as const))),
    etcdMembers: voters[0]?.facts.etcdMembers,
    voters,
  };
}
