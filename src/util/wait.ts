import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '../findings.js';
import { scaled } from './time-scale.js';

export class WaitError extends Error {
  constructor(
    what: string,
    seconds: number,
    readonly lastSeen: string | undefined,
  ) {
    super(`Waited ${seconds} s for ${what}.`);
  }
}

export interface WaitOptions {
  /** Completes "Waited 60 s for …". */
  what: string;
  seconds: number;
  signal: AbortSignal;
  /** Which failures of the probe mean "not yet". Any other ends the wait. */
  transient?: (cause: unknown) => boolean;
}

export const always = (): boolean => true;

/** Repeats a probe until it gives a value other than `undefined` or `false`. */
export async function waitFor<T>(options: WaitOptions, probe: () => Promise<T | undefined | false>): Promise<T> {
  const seconds = scaled(options.seconds);
  const deadline = performance.now() + seconds * 1000;
  let lastSeen: string | undefined;
  for (let pause = 150; ; pause = Math.min(pause * 1.1, 1000)) {
    options.signal.throwIfAborted();
    try {
      const value = await probe();
      if (value !== undefined && value !== false) return value;
    } catch (cause) {
      if (!options.transient?.(cause)) throw cause;
      lastSeen = messageOf(cause);
    }
    if (performance.now() > deadline) throw new WaitError(options.what, seconds, lastSeen);
    await sleep(pause);
  }
}
