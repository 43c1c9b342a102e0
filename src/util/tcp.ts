/**
 * Options for every TCP connection to a name. Node.js abandons each of a name's addresses but the last after 250 ms,
 * so a distant server cannot be reached where IPv6 is broken. This allows for a slow handshake and one lost SYN.
 */
export const SLOW_HANDSHAKES = { autoSelectFamilyAttemptTimeout: 2500 };
