import { cpSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { openBundle } from '../../src/artifacts/bundle.js';
import { blobPath } from '../../src/artifacts/manifest.js';
import { imageParts, select } from '../../src/artifacts/select.js';
import { refusal, scratch } from './config/support.js';

// People keep bundles like this one. Never edit it to make a test pass: add a fixture for the new format.
const FORMAT_1 = fileURLToPath(new URL('../fixtures/bundle-format-1', import.meta.url));
const TEXT = readFileSync(join(FORMAT_1, 'manifest.json'), 'utf8');
const MANIFEST = JSON.parse(TEXT);
const [PROGRAM, IMAGE, PACKAGE] = [MANIFEST.programs[0], MANIFEST.images[0], MANIFEST.packages[0]];

test('a format-1 bundle opens, and its blobs are found', async () => {
  const { manifest, blob } = await openBundle(FORMAT_1);
  expect(manifest).toMatchObject({ programs: [PROGRAM], images: [IMAGE], packages: [PACKAGE] });
  expect(readFileSync(blob(PROGRAM).source, 'utf8')).toBe('a program\n');
});

const withProgram = (fields) => JSON.stringify({ ...MANIFEST, programs: [{ ...PROGRAM, ...fields }] });

// The file is given this content, or removed if there is none.
test.each([
  ['bundle-missing', /No bundle/, 'manifest.json', undefined],
  ['bundle-damaged', /not JSON/, 'manifest.json', TEXT.slice(0, 50)],
  ['bundle-damaged', /is wrong/, 'manifest.json', 'null'],
  ['bundle-too-new', /format 99/, 'manifest.json', '{"format":99}'],
  ['bundle-damaged', /programs\.0\.digest/, 'manifest.json', withProgram({ digest: 'sha256:../manifest.json' })],
  ['bundle-damaged', /programs\.0\.name/, 'manifest.json', withProgram({ name: '../kubeadm' })],
  ['bundle-damaged', /kubeadm is cut short/, blobPath(PROGRAM.digest), 'a'],
  ['bundle-damaged', /pause:3\.10 is missing/, blobPath(IMAGE.digest), undefined],
  ['bundle-damaged', /haproxy is missing/, blobPath(PACKAGE.digest), undefined],
])('%s: %s', async (id, message, file, content) => {
  const copy = scratch();
  cpSync(FORMAT_1, copy, { recursive: true });
  if (content === undefined) rmSync(join(copy, file));
  else writeFileSync(join(copy, file), content);
  expect(await refusal(() => openBundle(copy))).toMatchObject([{ id, message: expect.stringMatching(message) }]);
});

test('the newest version for the processor is chosen, by number and not by spelling', () => {
  const entry = (version, arch) => ({ ...PROGRAM, version, arch });
  const programs = [entry('1.9.0', 'amd64'), entry('1.10.0', 'amd64'), entry('1.11.0', 'arm64')];
  const chosen = (version) => select({ programs }, 'programs', { component: 'kubernetes', version }, 'amd64')?.version;
  expect([undefined, '1.9.0', '1.11.0'].map(chosen)).toEqual(['1.10.0', '1.9.0', undefined]);
});

test("a registry's port is not taken for a tag", () => {
  expect(imageParts('mirror.example:5000/k8s/etcd:v3')).toEqual({ repository: 'mirror.example:5000/k8s', tag: 'v3' });
});
