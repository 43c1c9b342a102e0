export interface RemovedApi {
  /** Such as `flowcontrol.apiserver.k8s.io/v1beta3 flowschemas`. */
  name: string;
  /** The first release without it, as `1.32`. */
  release: string;
}

/** From an API server's metrics: what clients have asked it for, since it started, that a release takes away. */
export function removedApisIn(metrics: string): RemovedApi[] {
  return [...metrics.matchAll(/^apiserver_requested_deprecated_apis\{(.*)\} 1$/gm)].flatMap(([, labels = '']) => {
    const label = (key: string) => new RegExp(`(?:^|,)${key}="([^"]*)"`).exec(labels)?.[1] ?? '';
    const api = [label('group'), label('version')].filter(Boolean).join('/');
    const release = label('removed_release');
    return release ? { name: `${api} ${label('resource')}`, release } : [];
  });
}
