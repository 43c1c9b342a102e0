import type { Cluster, Host } from '../config/cluster.js';
import type { Annotations, Node } from '../kube/objects.js';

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

/** An overwrite with another address is the operator's own choice, as for a host behind NAT. */
const wantedAddress = (node: Node | undefined, { address }: Host): string =>
  node?.metadata.annotations?.[PUBLIC_IP_OVERWRITE] ?? address;

/** Takes back an annotation that Keelson set before the file chose another way. */
const withdrawn = (key: string, { address }: Host, node?: Node): Annotations =>
  node?.metadata.annotations?.[key] === address ? { [key]: null } : {};

/** Left to itself, Flannel takes an address of the default route's interface, which may be a VIP or shared by all hosts. */
export function flannelAnnotations(cluster: Cluster, host: Host, node?: Node): Annotations {
  if (cluster.spec.network.cni !== 'flannel') return {};
  return flannelUsesAddress(cluster) ? { [NODE_PUBLIC_IP]: host.address } : withdrawn(NODE_PUBLIC_IP, host, node);
}

/** A built-in Flannel is told only an interface, and has started by the time there is a Node to annotate. */
export function builtInFlannelAnnotations(usesAddress: boolean, host: Host, node?: Node): Annotations {
  if (!usesAddress) return withdrawn(PUBLIC_IP_OVERWRITE, host, node);
  const address = wantedAddress(node, host);
  return { [PUBLIC_IP]: address, [PUBLIC_IP_OVERWRITE]: address };
}

export const announcedBy = (node: Node | undefined): string | undefined => node?.metadata.annotations?.[PUBLIC_IP];

export const announcesAsWanted = (node: Node | undefined, host: Host): boolean =>
  announcedBy(node) === wantedAddress(node, host);

export const hasFlannelAddress = (node: Node | undefined, { address }: Host): boolean =>
  node?.metadata.annotations?.[NODE_PUBLIC_IP] === address;
