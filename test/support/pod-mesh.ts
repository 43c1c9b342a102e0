import { expect } from 'vitest';
import { eventually, kubectl, objects } from './cluster.js';
import { create } from './day-two.js';

export const BUSYBOX = 'docker.io/library/busybox:1.37.0';

// The answer fills several packets, so that a wrong MTU shows.
const SERVE = 'head -c 20000 /dev/zero >/tmp/index.html; httpd -f -p 8080 -h /tmp';

/** A web server on every node. */
export async function deployMesh(lab) {
  const labels = { app: 'mesh' };
  const spec = {
    tolerations: [{ operator: 'Exists' }],
    terminationGracePeriodSeconds: 0,
    containers: [{ name: 'web', image: BUSYBOX, command: ['sh', '-c', SERVE] }],
  };
  await create(lab, {
    apiVersion: 'apps/v1',
    kind: 'DaemonSet',
    metadata: { name: 'mesh' },
    spec: { selector: { matchLabels: labels }, template: { metadata: { labels }, spec } },
  });
}

/** Waits until the pod on each of these nodes gets a whole answer from those on all the others. */
export const meshConnects = (lab, nodes) =>
  eventually(async () => {
    const pods = (await objects(lab, 'pods', '-l', 'app=mesh')).filter(({ spec }) => nodes.includes(spec.nodeName));
    expect(pods.map(({ spec }) => spec.nodeName).sort()).toEqual(nodes.toSorted());
    const fetchAll = pods.map(({ status }) => `wget -T 2 -qO- http://${status.podIP}:8080/ | wc -c`).join('; ');
    for (const { metadata, spec } of pods) {
      const sizes = await kubectl(lab, 'exec', metadata.name, '--', 'sh', '-c', fetchAll);
      expect(sizes.split('\n'), `from ${spec.nodeName}`).toEqual(pods.map(() => '20000'));
    }
  });
