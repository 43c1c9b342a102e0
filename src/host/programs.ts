import type { BundleProgram, Manifest } from '../artifacts/manifest.js';
import { select } from '../artifacts/select.js';
import type { WantedProgram } from '../distros/distribution.js';
import { markPending, stamp } from '../facts/files.js';
import type { Seen } from '../facts/host.js';
import { type ClusterStep, hostStep } from '../lifecycle/context.js';
import { upload } from '../remote/files.js';
import { sh } from '../remote/shell.js';
import { asFile, namesOf } from '../util/text.js';

export type Program = WantedProgram & BundleProgram;

export const resolvePrograms = (manifest: Manifest, host: Seen, wanted: WantedProgram[]): Program[] =>
  wanted.flatMap((want) => {
    const found = select(manifest, 'programs', want, host.facts.arch);
    return found ? [{ ...want, ...found }] : [];
  });

export const outdated = (host: Seen, programs: Program[]): Program[] =>
  programs.filter(({ path, digest }) => host.facts.programs.get(path) !== digest);

export function programSteps(name: 'programs' | 'runtime-programs', host: Seen, programs: Program[]): ClusterStep[] {
  if (programs.length === 0) return [];
  const changes = programs.flatMap(({ path, version, digest }) => [
    ...(host.facts.programs.has(path) ? [`-${path} ${host.facts.programs.get(path)}`] : []),
    `+${path} ${version} ${digest}`,
  ]);
  return [
    {
      ...hostStep(name, host),
      summary: `Install ${namesOf(programs)}`,
      diff: asFile(changes),
      files: programs.map(({ path, digest }) => ({ path, digest })),
      lane: 'transfer',
      fix: 'Check the free space on the host. If a checksum does not match, the bundle is damaged: copy it again.',
      run: (run) =>
        upload(
          run.remote(host),
          programs.map((program) => ({
            blob: run.bundle.blob(program),
            path: program.path,
            mode: '755',
            afterwards: sh`${[program.serves ? markPending(program.serves) : undefined, stamp(program.path, program.digest)]}`,
          })),
        ),
    },
  ];
}
