import { median, rounded, withLab } from './lab.js';

/** The whole command, logins included, on three control planes and three workers that are bare. */
export const check = (runs) =>
  withLab(3, 3, async ({ keelson }) => {
    const times = [];
    while (times.length < runs) times.push((await keelson('check')).seconds);
    return { seconds: rounded(median(times)), targetSeconds: 5, runs: times.map(rounded).join(' ') };
  });
