import { readFile } from 'node:fs/promises';
import { Header } from 'tar/header';
import { z } from 'zod';
import type { Blob } from '../remote/files.js';
import { chunksOf } from '../util/files.js';
import type { Bundle } from './bundle.js';
import { type BundleImage, blobPath, digestSchema } from './manifest.js';

const BLOCK = 512;
const descriptor = z.object({ digest: digestSchema, size: z.int() });
const imageManifest = z.object({
  mediaType: z.string().default('application/vnd.oci.image.manifest.v1+json'),
  config: descriptor,
  layers: z.array(descriptor),
});

async function* entry(path: string, size: number, content: AsyncIterable<Uint8Array> | Uint8Array[]) {
  const header = Buffer.alloc(BLOCK);
  new Header({ path, size, mode: 0o644, type: 'File', mtime: new Date(0) }).encode(header);
  yield header;
  yield* content;
  yield Buffer.alloc((BLOCK - (size % BLOCK)) % BLOCK);
}

async function* archive(documents: Record<string, object>, blobs: Iterable<Blob>): AsyncIterable<Uint8Array> {
  for (const [path, document] of Object.entries(documents)) {
    const json = Buffer.from(JSON.stringify(document));
    yield* entry(path, json.length, [json]);
  }
  for (const blob of blobs) yield* entry(blobPath(blob.digest), blob.size, chunksOf(blob.source));
  yield Buffer.alloc(2 * BLOCK);
}

/**
 * An OCI archive of just these images, streamed from the bundle's blobs. Shared layers are sent once.
 * Blobs for which `apart` holds are left out, and listed.
 */
export async function imageArchive(bundle: Bundle, images: readonly BundleImage[], apart = (_: Blob) => false) {
  const blobs = new Map<string, Blob>();
  const manifests = [];
  for (const image of images) {
    const { mediaType, config, layers } = imageManifest.parse(
      JSON.parse(await readFile(bundle.blob(image).source, 'utf8')),
    );
    for (const part of [image, config, ...layers]) blobs.set(part.digest, bundle.blob(part));
    manifests.push({
      mediaType,
      digest: image.digest,
      size: image.size,
      annotations: { 'io.containerd.image.name': image.name },
    });
  }
  const documents = { 'oci-layout': { imageLayoutVersion: '1.0.0' }, 'index.json': { schemaVersion: 2, manifests } };
  const inside = [...blobs.values()].filter((blob) => !apart(blob));
  return {
    bytes: inside.reduce((sum, blob) => sum + blob.size, 0),
    stream: archive(documents, inside),
    apart: [...blobs.values()].filter(apart),
  };
}
