import { isDeepStrictEqual } from 'node:util';
import { select } from '../artifacts/select.js';
import { type Host, isControlPlane, isEtcd, isNode } from '../config/cluster.js';
import { endpointOf, holdsVip, kubeletOf } from '../config/layout.js';
import type { Seen } from '../facts/host.js';
import { error, type Finding } from '../findings.js';
import type { Goal } from './context.js';

/** The settings that are built into a host when it joins. */
export function builtInSettings({ cluster, manifest }: Goal, host: Host): Record<string, unknown> {
  const { spec } = cluster;
  const { kubernetes, endpoint, network, kubeProxy, apiServer, controllerManager, scheduler } = spec;
  const { config, ...kubelet } = kubeletOf(spec, host);
  const image = (component: string) => select(manifest, 'images', { component })?.name;
  const usesOthersEtcd = isControlPlane(host) && !isEtcd(host);
  const settings = {
    address: host.address,
    // Being a worker as well is only a matter of labels and taints.
    roles: host.roles.filter((role) => role !== 'worker'),
    'kubernetes.distribution': kubernetes.distribution,
    'kubernetes.version': kubernetes.version,
    'endpoint.mode': endpoint.mode,
    'endpoint.address': endpointOf(spec).address,
    'endpoint.port': endpointOf(spec).port,
    'endpoint.proxy': endpoint.proxy,
    'endpoint.routerId': endpoint.mode === 'vip' ? endpoint.routerId : undefined,
    'holds the floating address': holdsVip(cluster, host),
    'is a Node': isNode(host),
    'network.nodePorts': network.nodePorts,
    'network.domain': network.domain,
    'network.pods': network.pods,
    'network.services': network.services,
    'network.nodePrefix': network.nodePrefix,
    'network.cni': network.cni,
    ...(isControlPlane(host) && { apiServer, controllerManager, scheduler }),
    etcd: isEtcd(host) ? spec.etcd : undefined,
    'containerd.dataDir': spec.containerd.dataDir,
    kubelet,
    'kubelet.config': config,
    'kubeProxy.mode': kubeProxy.mode,
    'kubeProxy.config': kubeProxy.config,
    'images.etcd': image('etcd'),
    'images.coredns': image('coredns'),
    'etcd.members': usesOthersEtcd
      ? cluster.hosts
          .filter(isEtcd)
          .map(({ address }) => address)
          .sort()
      : undefined,
  };
  // As it will read once it has been through the record.
  return JSON.parse(JSON.stringify(settings));
}

/** A change that cannot be rolled out is refused, never ignored. Each is reported once, however many hosts it touches. */
export function changedSettings(goal: Goal, built: readonly Seen[]): Finding[] {
  const findings = new Map<string, Finding>();
  for (const host of built) {
    const [before, after] = [host.facts.record.value?.settings ?? {}, builtInSettings(goal, host)];
    for (const key of Object.keys(after)) {
      if (!(key in before) || isDeepStrictEqual(before[key], after[key])) continue;
      const evidence = `built with: ${JSON.stringify(before[key])}\nnow: ${JSON.stringify(after[key])}`;
      const message = `\`${key}\` differs from what ${host.name} was built with, and Keelson cannot change it on a running host.`;
      const implied =
        key === 'roles' ? ' Where no host lists `etcd`, that role is implied; list it to keep it in place.' : '';
      const fix = `Put the old value back, or run \`keelson reset\` and build the cluster anew.${implied}`;
      if (!findings.has(key + evidence))
        findings.set(key + evidence, error('change-unsupported', message, fix, { host: host.name, evidence }));
    }
  }
  return [...findings.values()];
}
