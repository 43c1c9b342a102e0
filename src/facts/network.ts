import { sh } from '../remote/shell.js';
import { linesOf, rowsOf } from '../util/text.js';
import { fact } from './fact.js';
import { PROBE_PROGRAM } from './preflight-probes.js';

/** Empty where `ip` is missing. */
export const addresses = fact(sh`ip -4 -o address`, (output) =>
  rowsOf(output).map(([, device = '', , cidr = '']) => ({ device, cidr, address: cidr.split('/')[0] ?? '' })),
);

const AGAIN = '--again--';

const listenersIn = (listing: string) =>
  linesOf(listing).flatMap((line) => {
    const [, address, port] = /^LISTEN\s+\d+\s+\d+\s+(\S+):(\d+)\s/.exec(line) ?? [];
    const holders = [...line.matchAll(/\("([^"]*)",pid=(\d+)/g)];
    // For a moment, a probe shares its socket with the child that answers a connection.
    const [, program, pid] = holders.find(([, name]) => name === PROBE_PROGRAM) ?? holders[0] ?? [];
    return address ? [{ address, port: Number(port), program, pid }] : [];
  });

/** `ss` reads the processes before the sockets, so a port that opens in between has no program until it is asked again. */
export const listeners = fact(
  sh`listing=$(ss -ltnp); printf '%s\\n' "$listing"
    if printf '%s\\n' "$listing" | grep ^LISTEN | grep -qv pid=; then echo ${AGAIN}; ss -ltnp; fi`,
  (output) => {
    const [first = [], second] = output.split(`\n${AGAIN}\n`).map(listenersIn);
    return first.flatMap((one) =>
      one.program || !second
        ? one
        : (second.find(({ address, port }) => address === one.address && port === one.port) ?? []),
    );
  },
);

export const mtus = fact(sh`grep -H . /sys/class/net/*/mtu`, (output) => {
  const parts = linesOf(output).map((line) => line.split(/\/|:/));
  return new Map(parts.map(([, , , , device = '', , mtu]) => [device, Number(mtu)]));
});
