import type { KubeClient } from './client.js';
import type { KubeObject } from './objects.js';

type Term = { key: string; operator: string; values?: string[] };

interface Volume extends KubeObject {
  spec: {
    claimRef?: { namespace: string; name: string };
    nodeAffinity?: { required?: { nodeSelectorTerms: { matchExpressions?: Term[]; matchFields?: Term[] }[] } };
  };
}

/** Claimed volumes that only one node can mount, by that node's name. Storage drivers each have a label of their own for it. */
export async function localVolumes(api: Pick<KubeClient, 'list'>): Promise<Map<string, string[]>> {
  const byNode = new Map<string, string[]>();
  for (const { metadata, spec } of await api.list<Volume>('/api/v1/persistentvolumes')) {
    const terms = spec.nodeAffinity?.required?.nodeSelectorTerms ?? [];
    const nodes = terms
      .flatMap(({ matchExpressions = [], matchFields = [] }) => [...matchExpressions, ...matchFields])
      .flatMap(({ key, operator, values = [] }) => (operator === 'In' && !/(zone|region)$/.test(key) ? values : []));
    const [node, ...others] = new Set(nodes);
    if (!node || others.length > 0 || !spec.claimRef) continue;
    const line = `${metadata.name}, claimed by ${spec.claimRef.namespace}/${spec.claimRef.name}`;
    byNode.set(node, [...(byNode.get(node) ?? []), line]);
  }
  return byNode;
}
