import { ETCDCTL, on } from './cluster.js';

/** What the running members say of themselves. */
export const etcdVersionsOn = (lab, hosts) =>
  Promise.all(
    hosts.map(async (host) => JSON.parse(await on(lab, host, `${ETCDCTL} endpoint status -w json`))[0].Status.version),
  );
