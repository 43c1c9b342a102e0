// Packs the command with its dependencies. Loading them as hundreds of files would add half a second to every run.
import { chmodSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { build } from 'esbuild';

const outdir = 'dist/cli';
rmSync(outdir, { recursive: true, force: true });
const { metafile } = await build({
  entryPoints: ['src/cli/main.ts'],
  outdir,
  bundle: true,
  splitting: true,
  format: 'esm',
  platform: 'node',
  metafile: true,
  // Packed as CommonJS, a module that is imported late has no named exports.
  alias: { '@peculiar/x509': '@peculiar/x509/build/x509.es.js' },
  // Dependencies that are CommonJS need `require`.
  banner: { js: "const require = process.getBuiltinModule('module').createRequire(import.meta.url);" },
});
chmodSync(`${outdir}/main.js`, 0o755);

const packed = new Set(
  Object.keys(metafile.inputs).flatMap((path) => /.*node_modules\/(@[^/]+\/)?[^/]+/.exec(path)?.[0] ?? []),
);
const notices = [...packed].sort().flatMap((folder) =>
  readdirSync(folder)
    .filter((name) => /^licen[cs]e/i.test(name))
    .map((name) => `${folder.replace(/.*node_modules\//, '')}\n\n${readFileSync(`${folder}/${name}`, 'utf8')}`),
);
writeFileSync(`${outdir}/LICENSES.txt`, notices.join('\n\n'));
