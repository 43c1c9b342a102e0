import { type Finding, warning } from '../findings.js';
import { type Path, pathText } from './problem.js';
import type { ClusterSpec } from './schema.js';

const NUMBER_OR_BOOLEAN = /^(\d{1,20}|true|false|yes|no|on|off)$/i;

/**
 * Component settings are passed on as typed, and `maxPods: "200"` stops the kubelet.
 * Only the top level is judged: further down, quantities such as `cpu: "1"` are rightly text.
 */
export function quotedValueWarnings(spec: ClusterSpec, lineOf: (path: Path) => number): Finding[] {
  return (['kubelet', 'kubeProxy'] as const).flatMap((component) =>
    Object.entries(spec[component].config).flatMap(([field, value]) => {
      if (typeof value !== 'string' || !NUMBER_OR_BOOLEAN.test(value)) return [];
      const path = [component, 'config', field];
      const message = `${pathText(path)} is the text "${value}", and is passed on as text.`;
      const fix = 'If the field takes a number or a boolean, write the number, true or false without quotes.';
      return [warning('quoted-value', message, fix, { line: lineOf(path) })];
    }),
  );
}
