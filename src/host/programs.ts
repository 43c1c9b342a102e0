import type { BundleProgram, Manifest } from '../artifacts/manifest.js';
import { select } from '../artifacts/select.js';
import type { WantedProgram } from '../distros/distribution.js';
import { markPending, stamp } from '../facts/files.js';
import type { Seen } from '../facts/host.js';
import { type ClusterStep, hostStep, type Run, stepIds } from '../lifecycle/context.js';
import { transferSeconds, upload } from '../remote/files.js';
import { sh } from '../remote/shell.js';
import { asFile, namesOf } from '../util/text.js';
import { fetchPrograms } from './self-service.js';

export type Program = WantedProgram & BundleProgram;

export const resolvePrograms = (manifest: Manifest, arch: string, wanted: WantedProgram[]): Program[] =>
  wanted.flatMap((want) => {
    const found = select(manifest, 'programs', want, arch);
    return found ? [Object.assign({}, want, found)] : [];
  });

export const outdated = (host: Seen, programs: Program[]): Program[] =>
  programs.filter(({ path, digest }) => host.facts.programs.get(path) !== digest);

/** Beside the program, so that one rename puts it in place. */
export const stagedPath = (path: string): string => path.replace(/[^/]+$/, '.$&.staged');

/** The paths to watch. A program that a service runs may wait beside its place. */
export const programPaths = (programs: readonly WantedProgram[]): string[] =>
  programs.flatMap(({ path, serves }) => (serves ? [path, stagedPath(path)] : path));

export const staged = (program: Program): Program => ({
  ...program,
  path: stagedPath(program.path),
  serves: undefined,
});

const changesOf = (host: Seen, programs: Program[]): string =>
  asFile(
    programs.flatMap(({ path, version, digest }) => [
      ...(host.facts.programs.has(path) ? [`-${path} ${host.facts.programs.get(path)}`] : []),
      `+${path} ${version} ${digest}`,
    ]),
  );

const installed = ({ serves, path, digest }: Program) =>
  sh`${[serves ? markPending(serves) : undefined, stamp(path, digest)]}`;

/** Puts staged programs in their places. */
export function switchSteps(host: Seen, programs: Program[]): ClusterStep[] {
  if (programs.length === 0) return [];
  const moves = programs.map((program) => sh`mv -f ${stagedPath(program.path)} ${program.path}\n${installed(program)}`);
  return [
    {
      summary: `Switch to ${[...new Set(programs.map(({ component, version }) => `${component} ${version}`))].join(', ')}`,
      ...hostStep('switch', host),
      diff: changesOf(host, programs),
      files: programs.map(({ path, digest }) => ({ path, digest })),
      run: (run) => run.remote(host).run(sh`${moves}`),
    },
  ];
}

async function deliver(run: Run, host: Seen, step: string, programs: Program[]): Promise<void> {
  const all = programs.map((program) => ({
    ...program,
    mode: '755',
    afterwards: installed(program),
    origin: run.bundle.originOf?.(program),
  }));
  const fetched = all.flatMap(({ origin, ...program }) => (origin ? { ...program, origin } : []));
  const sent = all.filter(({ origin }) => !origin).map((program) => ({ ...program, blob: run.bundle.blob(program) }));
  if (sent.length > 0) await upload(run.remote(host), sent);
  if (fetched.length === 0) return;
  const shownAs = [...new Set(fetched.map(({ origin }) => `curl ${origin.url}`))].join('\n');
  const seconds = transferSeconds(fetched.reduce((sum, { size }) => sum + size, 0));
  await run.remote(host).run(fetchPrograms(step, fetched), { seconds, shownAs });
}

/** `fetches`: the host downloads them, with what its `packages` step installs. */
export function programSteps(
  name: 'programs' | 'runtime-programs',
  host: Seen,
  programs: Program[],
  fetches = false,
): ClusterStep[] {
  if (programs.length === 0) return [];
  return [
    {
      summary: `Install ${namesOf(programs)}`,
      ...hostStep(name, host, fetches ? stepIds(host, 'packages', 'http-proxy') : []),
      diff: changesOf(host, programs),
      files: programs.map(({ path, digest }) => ({ path, digest })),
      uses: { programs },
      lane: fetches ? 'host' : 'transfer',
      fix: `Check the free space on the host. ${fetches ? 'Check that it reaches the URL, and that no proxy alters the file.' : 'If a checksum does not match, the bundle is damaged: copy it again.'}`,
      run: (run) => deliver(run, host, name, programs),
    },
  ];
}
