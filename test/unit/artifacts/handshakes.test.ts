import dns from 'node:dns';
import { createServer } from 'node:http';
import { expect, onTestFinished, test, vi } from 'vitest';
import { retrying, send } from '../../../src/artifacts/http.js';
import { listening } from './support.js';

/** Every name has an IPv4 address whose handshake is seen to end after 400 ms, and an IPv6 one where nothing listens. */
function slowDualStack() {
  const addresses = [
    { address: '127.0.0.1', family: 4 },
    { address: '::1', family: 6 },
  ];
  const lookup = vi.spyOn(dns, 'lookup').mockImplementation((_name, _options, done) =>
    setImmediate(() => {
      done(null, addresses);
      // Timers that are due run before the finished handshake is noticed.
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 400);
    }),
  );
  onTestFinished(() => {
    lookup.mockRestore();
    vi.unstubAllEnvs();
  });
}

test.each([
  ['a server', 'http', false, 200],
  ['a proxy', 'http', true, 200],
  ['a proxy for TLS', 'https', true, 407],
])('a slow handshake with %s is waited for', async (_, scheme, proxied, status) => {
  const server = createServer((_request, response) => response.end());
  server.on('connect', (_request, socket) => socket.end('HTTP/1.1 407 Who\r\n\r\n'));
  const { port } = new URL(await listening(server));
  for (const name of ['no_proxy', 'npm_config_no_proxy', 'NO_PROXY', 'NPM_CONFIG_NO_PROXY'])
    vi.stubEnv(name, proxied ? '' : '*');
  for (const name of [`${scheme}_proxy`, `npm_config_${scheme}_proxy`]) vi.stubEnv(name, `http://localhost:${port}`);
  slowDualStack();
  expect((await send(`${scheme}://localhost:${port}/`, {})).resume().statusCode).toBe(status);
});

test.each([
  [['ENETUNREACH', 'ETIMEDOUT'], 2],
  [['ENETUNREACH', 'ECONNREFUSED'], 1],
])('addresses that fail with %j are tried %i times', async (codes, times) => {
  const errors = codes.map((code) => Object.assign(new Error(code), { code }));
  const attempt = vi.fn(async () => {});
  attempt.mockRejectedValueOnce(Object.assign(new AggregateError(errors), { code: codes[0] }));
  await retrying('file', {}, attempt).catch(() => {});
  expect(attempt).toHaveBeenCalledTimes(times);
});
