import { runsKubelet } from '../config/layout.js';
import { sh } from '../remote/shell.js';
import type { Part } from './part.js';
import { isEnabled, restart, unitFile, unitPath } from './units.js';

const UNIT = 'keelson-swap-off';

/** A unit and not an edit of fstab: it covers swap from any source, and `reset` undoes it by removing one file. */
export const swapPart: Part = {
  name: 'swap',
  title: 'turning swap off',
  paths: [unitPath(UNIT)],
  unit: UNIT,
  watch: () => ({ units: [UNIT] }),
  wish(_cluster, host) {
    const { swap, texts } = host.facts;
    if (!runsKubelet(host) || (swap.length === 0 && !texts.has(unitPath(UNIT)))) return undefined;
    const unit = { Description: 'Turns swap off for the kubelet', After: 'swap.target', Before: 'kubelet.service' };
    return {
      summary: 'Turn swap off, now and at every boot',
      unit: UNIT,
      files: [unitFile(UNIT, unit, { Type: 'oneshot', RemainAfterExit: 'yes', ExecStart: '/sbin/swapoff -a' })],
      activate: restart(UNIT),
      inEffect: swap.length === 0 && isEnabled(host, UNIT),
      undo: { swap: sh`systemctl --quiet disable --now ${UNIT} || :; swapon -a || :` },
    };
  },
};
