import { readFile, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { error, InputError, messageOf } from '../findings.js';
import type { Blob } from '../remote/files.js';
import { BUNDLE_FORMAT, blobPath, MANIFEST_FILE, type Manifest, manifestSchema } from './manifest.js';

export interface Bundle {
  manifest: Manifest;
  blob(entry: { digest: string; size: number }): Blob;
}

export const damagedBundle = (directory: string, reason: string): InputError =>
  new InputError(
    error('bundle-damaged', `The bundle in ${directory} is damaged: ${reason}`, 'Copy or build it again.'),
  );

async function readManifest(directory: string): Promise<Manifest> {
  const text = await readFile(join(directory, MANIFEST_FILE), 'utf8').catch((cause) => {
    const fix = `Set \`artifacts.bundle\` to the folder that holds ${MANIFEST_FILE}.`;
    throw new InputError(error('bundle-missing', `No bundle can be read in ${directory}: ${messageOf(cause)}`, fix));
  });
  let json: { format?: number } | null;
  try {
    json = JSON.parse(text);
  } catch {
    throw damagedBundle(directory, `${MANIFEST_FILE} is not JSON.`);
  }
  if ((json?.format ?? 0) > BUNDLE_FORMAT) {
    const message = `The bundle has format ${json?.format}, and this Keelson reads up to ${BUNDLE_FORMAT}.`;
    throw new InputError(error('bundle-too-new', message, 'Upgrade Keelson.'));
  }
  const { data, error: invalid } = manifestSchema.safeParse(json);
  if (data) return data;
  throw damagedBundle(directory, `${MANIFEST_FILE} is wrong at \`${invalid.issues[0]?.path.join('.')}\`.`);
}

/** Checks that every file is there and whole. Digests are checked by the hosts, on arrival. */
export async function openBundle(directory: string): Promise<Bundle> {
  const manifest = await readManifest(directory);
  const blob: Bundle['blob'] = ({ digest, size }) => ({ source: join(directory, blobPath(digest)), digest, size });
  const checks = [...manifest.programs, ...manifest.images, ...manifest.packages].map(async (entry) => {
    const found = await stat(blob(entry).source).catch(() => undefined);
    if (found?.size !== entry.size)
      throw damagedBundle(directory, `${entry.name} is ${found ? 'cut short' : 'missing'}.`);
  });
  await Promise.all(checks);
  return { manifest, blob };
}
