import { retireEndpointSteps } from '../endpoint/index.js';
import { unpinSteps } from '../host/images.js';
import type { ClusterStep, Situation } from './context.js';
import { hostWork } from './host-steps.js';
import { nameSteps } from './name-steps.js';
import { dropRouteSteps, networkSteps } from './network-steps.js';
import { nodeSteps } from './node-steps.js';
import { removalSteps } from './removal-steps.js';
import { nodeRolls } from './roll-node.js';
import { serverRolls } from './roll-server.js';
import { following, inBatches, inTurn, singly } from './sequence.js';
import { serverSteps } from './server-steps.js';
import { sharedSteps } from './shared-steps.js';
import { softwareOf } from './software.js';
import type { Standing } from './standing.js';

/** All the work of a run, by when it may happen. A new cluster has only `hosts` and `nodes`, which are one graph. */
export function stagesOf(situation: Situation, standing: Standing) {
  const { cluster, hosts, limit } = situation;
  const work = hosts.map((host) => ({ host, ...hostWork(situation, standing, host) }));
  const names = nameSteps(situation);
  const removals = removalSteps(situation, standing);
  const servers = serverRolls(situation, standing);
  const nodes = work.flatMap(({ host, held }) => nodeRolls(situation, host, held));
  const shared = standing.founded ? sharedSteps(situation, servers.length + nodes.length > 0) : [];
  // Hosts outside a limit may still use what these take away.
  const leftovers = hosts.flatMap((host) => [
    ...retireEndpointSteps(cluster, host, standing.ghosts),
    ...unpinSteps(host, softwareOf(situation, host).images),
  ]);
  const everyChange = limit ? [...nodes, ...shared, ...removals.living].map(({ id }) => id) : [];
  const last = (step: ClusterStep) => ({ ...step, needs: [...(step.needs ?? []), ...everyChange] });
  return {
    dead: removals.dead,
    /** Files, images and services everywhere, and servers that join. */
    hosts: [...work.flatMap(({ steps }) => steps), ...names.add, ...serverSteps(situation, standing)],
    serverRolls: servers,
    stored: shared.filter(({ disruptive }) => !disruptive),
    nodes: [...nodeSteps(situation), ...networkSteps(situation)],
    nodeRolls: nodes,
    pods: shared.filter(({ disruptive }) => disruptive),
    leaving: removals.living,
    leftovers: [...[...leftovers, ...names.drop].map(last), ...dropRouteSteps(situation, standing.leaving)],
  };
}

/** Nothing is restarted until every host has its files, and nothing is taken away until no host needs it. */
export function ordered(situation: Situation, stages: ReturnType<typeof stagesOf>, kept: Set<ClusterStep>) {
  const of = (stage: keyof typeof stages) => stages[stage].filter((step) => kept.has(step));
  const [dead, hosts, nodes] = [inTurn(singly(of('dead'))), of('hosts'), of('nodes')];
  const afterJoins = [
    ...inBatches(situation, of('nodeRolls')),
    ...singly([...of('pods'), ...of('leaving')]),
    of('leftovers'),
  ];
  const turns = [...inBatches(situation, of('serverRolls')), ...singly(of('stored')), ...following(nodes, afterJoins)];
  return [...dead, ...hosts, ...nodes, ...inTurn(turns, [...dead, ...hosts])];
}
