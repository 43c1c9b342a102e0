import type { Cluster } from '../config/cluster.js';
import { proxyOf } from '../config/layout.js';
import type { Seen, Watch } from '../facts/host.js';
import type { Setup } from '../host/setup.js';
import { enable, isUp, PERSISTENT, unitFile, unitPath } from '../host/units.js';
import { stepIds } from '../lifecycle/context.js';
import { sh } from '../remote/shell.js';
import { haproxyConfig, nginxConfig } from './proxy-config.js';

export const PROXY_UNIT = 'keelson-proxy';

// SELinux and AppArmor let each program read its own folder.
const PROXIES = {
  haproxy: {
    path: '/etc/haproxy/keelson.cfg',
    render: haproxyConfig,
    check: ['haproxy', '-c', '-q', '-f'],
    start: 'haproxy -Ws -f',
    service: { Type: 'notify', ExecReload: '/bin/kill -USR2 $MAINPID', SuccessExitStatus: 143 },
  },
  nginx: {
    path: '/etc/nginx/keelson.conf',
    render: nginxConfig,
    check: ['nginx', '-t', '-q', '-c'],
    start: 'nginx -c',
    service: { ExecReload: '/bin/kill -HUP $MAINPID' },
  },
};

export const proxyWatch: Watch = {
  texts: [...Object.values(PROXIES).map(({ path }) => path), unitPath(PROXY_UNIT)],
  units: [PROXY_UNIT],
};

export function proxySetups(cluster: Cluster, host: Seen): Setup[] {
  const place = proxyOf(cluster, host);
  if (!place) return [];
  const listen = `${place.address}:${place.port}`;
  const program = cluster.spec.endpoint.proxy;
  const { path, render, check, start, service } = PROXIES[program];
  const unit = unitFile(
    PROXY_UNIT,
    { Description: 'Proxy in front of the Kubernetes API servers', After: 'network.target', ...PERSISTENT.unit },
    {
      ExecStart: `/usr/bin/env ${start} ${path}`,
      ...service,
      KillMode: 'mixed',
      ...PERSISTENT.service,
      LimitNOFILE: 16384,
    },
  );
  return [
    {
      name: 'proxy',
      summary: `Run ${program} on ${listen} in front of the API servers`,
      unit: PROXY_UNIT,
      files: [{ path, content: render(cluster, listen) }, unit],
      activate: sh`${check} ${path}
        ${enable(PROXY_UNIT)}
        systemctl reload-or-restart ${PROXY_UNIT}`,
      inEffect: isUp(host, PROXY_UNIT),
      needs: stepIds(host, 'packages', 'selinux'),
    },
  ];
}
