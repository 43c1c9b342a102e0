import type { Cluster } from '../config/cluster.js';
import type { Seen } from '../facts/host.js';
import type { Setup } from '../host/setup.js';
import { loopBackSetups, loopBackWatch } from './loop-back.js';
import { proxySetups, proxyWatch } from './proxy.js';
import { vipSetups, vipWatch } from './vip.js';

export const ENDPOINT_WATCHES = [proxyWatch, vipWatch, loopBackWatch];

/** The host's part in the endpoint. Each has a unit. */
export const endpointSetups = (cluster: Cluster, host: Seen): Setup[] =>
  [proxySetups, vipSetups, loopBackSetups].flatMap((setups) => setups(cluster, host));
