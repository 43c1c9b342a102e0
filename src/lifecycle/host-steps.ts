import { runsKubelet } from '../config/layout.js';
import { endpointSetups } from '../endpoint/index.js';
import type { Seen } from '../facts/host.js';
import { containerdSetup } from '../host/containerd.js';
import { imageSteps } from '../host/images.js';
import { PREPARATION, preparationSetups, preparationSteps } from '../host/preparation.js';
import { outdated, programSteps } from '../host/programs.js';
import { type Setup, setupSteps } from '../host/setup.js';
import { type ClusterStep, type Goal, type Situation, stepIds } from './context.js';
import { softwareOf } from './software.js';

/** The steps that a host needs before its kubelet may start. */
export const prepared = (host: Seen): string[] => [
  ...stepIds(host, ...PREPARATION, 'runtime-programs', 'containerd', 'images'),
  ...stepIds(host, 'programs', 'kubelet', 'configuration', 'proxy', 'loop-back'),
];

const services = (goal: Goal, host: Seen): Setup[] => [
  ...(runsKubelet(host) ? [containerdSetup(goal, host)] : []),
  ...endpointSetups(goal.cluster, host),
  ...(runsKubelet(host) ? goal.distribution.setups(goal, host) : []),
];

export const setupsOf = (goal: Goal, host: Seen): Setup[] => [
  ...preparationSetups(goal, host),
  ...services(goal, host),
];

/** Software and services of one host. None of it depends on another host. */
export function hostSteps(situation: Situation, host: Seen): ClusterStep[] {
  const software = softwareOf(situation, host);
  const [runtime, programs] = [outdated(host, software.runtime), outdated(host, software.programs)];
  const renewed = new Set([...runtime, ...programs].map((program) => program.serves));
  return [
    ...programSteps('runtime-programs', host, runtime),
    ...programSteps('programs', host, programs),
    ...preparationSteps(situation, host),
    ...services(situation, host).flatMap((setup) => setupSteps(host, setup, renewed.has(setup.name))),
    ...imageSteps(host, software.images),
  ];
}
