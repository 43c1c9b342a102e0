import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeEach, expect, test, vi } from 'vitest';
import { readLock } from '../../../src/artifacts/lock.js';
import { OnlineSource } from '../../../src/artifacts/online.js';
import { select } from '../../../src/artifacts/select.js';
import { digestOf } from '../../../src/util/text.js';
import { publishImage, publishReleases, requestsTo, VERSIONS } from '../../support/releases.js';
import { failureOf, site } from './support.js';

const shipped = vi.hoisted(() => new Map());
vi.mock('../../../src/artifacts/versions.js', async (original) => ({
  ...(await original()),
  shippedChecksum: (component, file) => shipped.get(`${component}/${file}`),
}));
beforeEach(() => shipped.clear());

const RUNC = `runc/v${VERSIONS.runc}/runc.amd64`;
const SERVED = digestOf('runc for amd64\n'.repeat(100));

async function resolved(cluster, component = 'runc') {
  const source = new OnlineSource(cluster, {});
  await source.cover([{ arch: 'amd64', programs: [{ component, name: component }], images: [] }]);
  return { findings: await source.save({}), digest: source.manifest.programs[0].digest };
}

test('with a shipped digest, no checksum is asked of the mirror', async () => {
  const { root, cluster } = await site();
  shipped.set(RUNC, SERVED);
  expect((await resolved(cluster())).digest).toBe(SERVED);
  expect(requestsTo(root)).toMatchObject([{ url: expect.stringMatching(/runc\.amd64$/) }]);
});

test('age is not taken as it comes, if a digest is shipped', async () => {
  const { root, cluster } = await site();
  const file = `v${VERSIONS.age}/age-v${VERSIONS.age}-linux-amd64.tar.gz`;
  shipped.set(`age/${file}`, digestOf(readFileSync(join(root, 'github/FiloSottile/age/releases/download', file))));
  expect((await resolved(cluster(), 'age')).findings).toEqual([]);
});

test('a mirror cannot replace a file along with its checksum, and the fix as printed pins an own build', async () => {
  const { folder, cluster } = await site();
  shipped.set(RUNC, digestOf('the release'));
  const [finding] = await failureOf(resolved(cluster()));
  expect(finding).toMatchObject({
    id: 'checksum-mismatch',
    message: `${RUNC} differs from the digest that Keelson ships for it.`,
    evidence: `expected ${digestOf('the release')}\nreceived ${SERVED}`,
  });
  const lock = join(folder, 'cluster.lock');
  expect(finding.fix).toContain(lock);
  writeFileSync(lock, /\{.*\}/.exec(finding.fix)[0]);
  expect((await resolved(cluster())).digest).toBe(SERVED);
  expect(readLock(lock)).toMatchObject({ checksums: { [RUNC]: SERVED }, programs: [{ checksum: SERVED }] });
});

test('an earlier pin overrides a shipped digest, and an entry in `checksums` overrides both', async () => {
  const { root, folder, cache, cluster } = await site();
  await resolved(cluster());
  shipped.set(RUNC, digestOf('the release'));
  rmSync(join(cache, 'blobs'), { recursive: true });
  const source = new OnlineSource(cluster(), {});
  await source.cover([{ arch: 'amd64', programs: [{ component: 'runc', name: 'runc' }], images: [] }]);
  await source.fetchAll(false);
  expect(digestOf(readFileSync(source.blob(source.manifest.programs[0]).source))).toBe(SERVED);

  const [lock, rebuilt] = [join(folder, 'cluster.lock'), digestOf('built again')];
  writeFileSync(join(root, `github/opencontainers/runc/releases/download/v${VERSIONS.runc}/runc.amd64`), 'built again');
  writeFileSync(lock, JSON.stringify({ ...readLock(lock), checksums: { [RUNC]: rebuilt } }));
  expect((await resolved(cluster())).digest).toBe(rebuilt);
  expect(readLock(lock).programs).toMatchObject([{ checksum: rebuilt }]);
});

test('two versions of etcd are both pinned, and both downloaded', async () => {
  const { root, cache, cluster } = await site();
  const pathOf = (name) => {
    writeFileSync(join(root, 'program'), `older ${name}`);
    return join(root, 'program');
  };
  publishReleases(root, { etcd: '3.5.9' }, pathOf);
  publishImage(root, 'etcd', '3.5.9-0', { amd64: [Buffer.from('older')] });
  const images = [{ component: 'etcd', version: '3.5.9' }, { component: 'etcd' }];
  const demands = [{ arch: 'amd64', images, programs: images.map((one) => ({ ...one, name: 'etcdctl' })) }];
  const first = new OnlineSource(cluster(), {});
  await first.cover(demands);
  await first.save({});
  rmSync(join(cache, 'blobs'), { recursive: true });
  requestsTo(root);

  const source = new OnlineSource(cluster(), {});
  await source.cover(demands);
  expect(requestsTo(root)).toEqual([]);
  const programs = demands[0].programs.map((wanted) => select(source.manifest, 'programs', wanted, 'amd64'));
  await source.prepare({ programs, images: source.manifest.images, pulled: [] });
  expect(programs.map((one) => `${readFileSync(source.blob(one).source)}`.slice(0, 13))).toEqual([
    'older etcdctl',
    'etcdctl for a',
  ]);
  expect(source.manifest.images.map(({ version }) => version).sort()).toEqual(['3.5.9', VERSIONS.etcd]);

  const onHosts = new OnlineSource(cluster(), {}, true);
  await onHosts.cover(demands);
  expect(new Set(programs.map((one) => onHosts.originsOf(one)[0].checksum)).size).toBe(2);
});
