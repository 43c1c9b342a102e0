// A stand-in NTP server that tells this machine's time, on the address given. A real one would want to set the clock.
import { createSocket } from 'node:dgram';

const SECONDS_FROM_1900_TO_1970 = 2_208_988_800n;
const [VERSION_4_SERVER, STRATUM, MILLISECOND_PRECISION] = [0x24, 1, -10];
const AT = { reference: 16, origin: 24, receive: 32, transmit: 40, end: 48 };

const now = () => BigInt.asUintN(64, (BigInt(Date.now()) << 32n) / 1000n + (SECONDS_FROM_1900_TO_1970 << 32n));

const socket = createSocket('udp4', (request, { address, port }) => {
  if (request.length < AT.end) return;
  const reply = Buffer.alloc(AT.end);
  reply.set([VERSION_4_SERVER, STRATUM, request[2], MILLISECOND_PRECISION]);
  request.copy(reply, AT.origin, AT.transmit, AT.end);
  for (const field of [AT.reference, AT.receive, AT.transmit]) reply.writeBigUInt64BE(now(), field);
  socket.send(reply, port, address);
});
socket.bind(123, process.argv[2]);
