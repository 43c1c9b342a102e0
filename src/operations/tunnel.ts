import { once } from 'node:events';
import { createServer, type Socket } from 'node:net';
import type { Cluster } from '../config/cluster.js';
import { error, type Finding, KeelsonError, messageOf } from '../findings.js';
import { reachApi, TUNNEL_PORT } from './kubeconfig.js';
import { type SessionOptions, withSession } from './session.js';

export interface TunnelOptions extends SessionOptions {
  port?: number;
  onListening?: (port: number) => void;
}

/** Serves the API on a loopback port, through SSH and a healthy control plane, until the signal says to stop. */
export function tunnel(cluster: Cluster, options: TunnelOptions): Promise<{ findings: Finding[] }> {
  const { port = TUNNEL_PORT } = options;
  return withSession(cluster, 'tunnel', options, async (session) => {
    const api = await reachApi(session);
    const carry = async (client: Socket) => {
      const stream = await session.apiServer({ name: (await api.connection()).host }).dial();
      stream.on('close', () => client.destroy());
      client.on('close', () => stream.destroy());
      client.pipe(stream).pipe(client);
    };
    const server = createServer((client) => carry(client.on('error', () => {})).catch(() => client.destroy()));
    await once(server.listen(port, '127.0.0.1'), 'listening').catch((cause) => {
      throw new KeelsonError(
        error('port-in-use', `Port ${port} cannot be opened: ${messageOf(cause)}`, 'Choose another with --port.'),
      );
    });
    options.onListening?.(port);
    if (!session.signal.aborted) await once(session.signal, 'abort');
    server.close();
    return { findings: [] };
  });
}
