import { sh } from '../remote/shell.js';
import { linesOf, rowsOf } from '../util/text.js';
import { fact } from './fact.js';

/** Empty where `ip` is missing. */
export const addresses = fact(sh`ip -4 -o address`, (output) =>
  rowsOf(output).map(([, device = '', , cidr = '']) => ({ device, cidr, address: cidr.split('/')[0] ?? '' })),
);

export const listeners = fact(sh`ss -ltnp`, (output) =>
  linesOf(output).flatMap((line) => {
    const [, address, port] = /^LISTEN\s+\d+\s+\d+\s+(\S+):(\d+)\s/.exec(line) ?? [];
    const [, program, pid] = /\(\("([^"]*)",pid=(\d+)/.exec(line) ?? [];
    return address ? [{ address, port: Number(port), program, pid }] : [];
  }),
);

export const mtus = fact(sh`grep -H . /sys/class/net/*/mtu`, (output) => {
  const parts = linesOf(output).map((line) => line.split(/\/|:/));
  return new Map(parts.map(([, , , , device = '', , mtu]) => [device, Number(mtu)]));
});
