import type { Cluster, Host } from '../config/cluster.js';
import type { Node } from '../kube/objects.js';

const PREFIX = 'flannel.alpha.coreos.com';
/** flanneld reads this one as it starts, and then uses that address and its interface. */
const NODE_PUBLIC_IP = `${PREFIX}/node-public-ip`;
/** What the other nodes send their packets to. */
const PUBLIC_IP = `${PREFIX}/public-ip`;
const PUBLIC_IP_OVERWRITE = `${PREFIX}/public-ip-overwrite`;

/** Whether the chart's Flannel runs, and the file has not chosen its interface or address in some other way. */
export function flannelUsesAddress({ spec }: Cluster): boolean {
  const args = Object(spec.addons.find(({ name }) => name === 'flannel')?.values?.flannel).args;
  return spec.network.cni === 'flannel' && ![args].flat().some((arg) => /^--?(iface|public-ip)/.test(arg));
}

/** Left to itself, Flannel takes an address of the default route's interface, which may be a VIP or shared by all hosts. */
export const flannelAnnotations = (cluster: Cluster, { address }: Host): Record<string, string> =>
  flannelUsesAddress(cluster) ? { [NODE_PUBLIC_IP]: address } : {};

/** A built-in Flannel is told only an interface, and has started by the time there is a Node to annotate. */
export const builtInFlannelAnnotations = ({ address }: Host): Record<string, string> => ({
  [PUBLIC_IP]: address,
  [PUBLIC_IP_OVERWRITE]: address,
});

export const announcedBy = (node: Node | undefined): string | undefined => node?.metadata.annotations?.[PUBLIC_IP];

/** An overwrite is the operator's own choice, as for a host behind NAT. */
export const announcesAsWanted = (node: Node | undefined, { address }: Host): boolean =>
  announcedBy(node) === (node?.metadata.annotations?.[PUBLIC_IP_OVERWRITE] ?? address);

export const hasFlannelAddress = (node: Node | undefined, { address }: Host): boolean =>
  node?.metadata.annotations?.[NODE_PUBLIC_IP] === address;
