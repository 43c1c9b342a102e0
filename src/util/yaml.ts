import { type Document, parseAllDocuments, visit } from 'yaml';

const OPTIONS: Parameters<typeof parseAllDocuments>[1] = {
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

/** A text as Kubernetes and K3s read it: YAML 1.1, without its dates and its numbers in base 60. */
export function goDocuments(text: string): Document[] {
  const documents = [...parseAllDocuments(text, OPTIONS)];
  for (const document of documents)
    visit(document, {
      // The library takes `.` and `e1000` for numbers, and makes NaN of them.
      Scalar(_, node) {
        if (Number.isNaN(node.value)) node.value = node.source;
      },
    });
  return documents;
}

/** The first document's value, or nothing if it cannot be read. The parser's errors would quote the text. */
export function goValue(text: string): unknown {
  const [document] = goDocuments(text);
  try {
    return document?.errors.length === 0 ? document.toJS() : undefined;
  } catch {
    return undefined;
  }
}
