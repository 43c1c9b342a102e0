import { type Document, parseAllDocuments, visit } from 'yaml';
import { fullName } from '../artifacts/references.js';
import { IMAGE } from '../config/artifact-schema.js';
import { error, InputError } from '../findings.js';
import type { KubeObject } from '../kube/objects.js';

export type Doc = KubeObject & { apiVersion: string; kind: string };

export const isCrd = ({ kind }: Doc): boolean => kind === 'CustomResourceDefinition';
export const hookOf = ({ metadata }: Doc): string | undefined => metadata.annotations?.['helm.sh/hook'];
export const titleOf = ({ kind, metadata }: Pick<Doc, 'kind' | 'metadata'>): string => `${kind} ${metadata.name}`;

/** Kubernetes reads YAML 1.1, without its dates and its numbers in base 60. */
const YAML: Parameters<typeof parseAllDocuments>[1] = {
  version: '1.1',
  uniqueKeys: false,
  prettyErrors: false,
  logLevel: 'error',
  customTags: (tags) =>
    tags.filter(
      (tag) =>
        typeof tag === 'string' || !(tag.tag.endsWith(':timestamp') || ('format' in tag && tag.format === 'TIME')),
    ),
};

/** The library takes `.` and `e1000` for numbers, and makes NaN of them. To Kubernetes they are text. */
function keepAsText(document: Document): void {
  visit(document, {
    Scalar(_, node) {
      if (Number.isNaN(node.value)) node.value = node.source;
    },
  });
}

/** The objects in a text. No error quotes it, since it may hold Secrets. */
export function documentsIn(text: string, what: string): Doc[] {
  const invalid = (reason: string) =>
    new InputError(
      error(
        'manifest-invalid',
        `${what} ${reason}.`,
        'Give YAML or JSON objects, each with apiVersion, kind and metadata.name.',
      ),
    );
  function contentOf(document: Document) {
    keepAsText(document);
    try {
      return document.toJS({ maxAliasCount: 10_000 });
    } catch {
      throw invalid('has an alias without an anchor, or too many');
    }
  }
  const objects = [...parseAllDocuments(text, YAML)].flatMap((document) => {
    const [fault] = document.errors;
    if (fault)
      throw invalid(`is not valid YAML at line ${text.slice(0, fault.pos[0]).split('\n').length} (${fault.code})`);
    const object = contentOf(document);
    return object?.kind?.endsWith?.('List') && Array.isArray(object.items) ? object.items : (object ?? []);
  });
  const named = (object: Doc) =>
    [object?.apiVersion, object?.kind, object?.metadata?.name ?? Object(object?.metadata).generateName].every(
      (field) => typeof field === 'string',
    );
  if (!objects.every(named)) throw invalid('holds something that is not a Kubernetes object');
  // Helm installs no tests.
  return objects.filter((object) => !/^test/.test(hookOf(object) ?? ''));
}

export interface Pull {
  image: string;
  /** The kubelet asks the registry at each start, even if it has the image. */
  always: boolean;
}

function* pullsBelow(value: unknown): Iterable<Pull> {
  if (!(value instanceof Object)) return;
  const { image, imagePullPolicy, name, value: variable } = value as Record<string, unknown>;
  // `auto` is what a webhook of Istio's replaces. Outside a container, only a full name is taken for an image.
  if (
    typeof image === 'string' &&
    IMAGE.test(image) &&
    (typeof name === 'string' ? image !== 'auto' : /\/.*[:@]/.test(image))
  ) {
    const full = fullName(image);
    yield { image: full, always: imagePullPolicy ? imagePullPolicy === 'Always' : full.endsWith(':latest') };
  }
  // Operators are told what to start through their environment.
  if (/IMAGE$/.test(`${name}`) && typeof variable === 'string' && /\/.*[:@]/.test(variable) && IMAGE.test(variable))
    yield { image: fullName(variable), always: false };
  for (const child of Object.values(value)) yield* pullsBelow(child);
}

export const pullsOf = (documents: readonly Doc[]): Pull[] =>
  documents.filter((object) => !isCrd(object)).flatMap((object) => [...pullsBelow(object)]);
