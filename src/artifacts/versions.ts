import semver from 'semver';
import type { VERSIONED } from '../config/artifact-schema.js';

export type Versioned = (typeof VERSIONED)[number];

const CONSTANT = {
  containerd: '2.3.4',
  runc: '1.4.3',
  'cni-plugins': '1.9.1',
  helm: '3.19.0',
  age: '1.2.1',
  rclone: '1.71.0',
  busybox: '1.37.0',
};

/** By the minor version of Kubernetes that they begin with. They follow kubeadm's, but each etcd is one that its next minor version can follow. */
const BY_MINOR = [
  { from: 37, etcd: '3.7.0', coredns: '1.14.6', pause: '3.10.2' },
  { from: 36, etcd: '3.6.13', coredns: '1.14.2', pause: '3.10.2' },
  { from: 35, etcd: '3.6.13', coredns: '1.13.1', pause: '3.10.1' },
  { from: 34, etcd: '3.6.13', coredns: '1.12.1', pause: '3.10.1' },
  { from: 33, etcd: '3.5.32', coredns: '1.12.0', pause: '3.10' },
  { from: 31, etcd: '3.5.32', coredns: '1.11.3', pause: '3.10' },
] as const;
const OLDEST = { etcd: '3.5.32', coredns: '1.11.3', pause: '3.9' };

export function defaultVersion(component: Versioned, kubernetes: string): string {
  const minor = semver.minor(kubernetes);
  const { etcd, coredns, pause } = BY_MINOR.find(({ from }) => minor >= from) ?? OLDEST;
  return { ...CONSTANT, etcd, coredns, pause, crictl: `1.${Math.min(minor, 36)}.0` }[component];
}

export function imageNameOf(component: string, version: string): string {
  const others: Record<string, string> = {
    etcd: `registry.k8s.io/etcd:${version}-0`,
    coredns: `registry.k8s.io/coredns/coredns:v${version}`,
    pause: `registry.k8s.io/pause:${version}`,
    busybox: `docker.io/library/busybox:${version}`,
  };
  return others[component] ?? `registry.k8s.io/${component}:v${version}`;
}

const CHECKSUMS: Record<string, Record<string, string>> = {};

/** The digest that Keelson ships for a published file, which is named as below its source's base. */
export const shippedChecksum = (component: string, file: string): string | undefined => CHECKSUMS[component]?.[file];
