import { existsSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { expect } from 'vitest';
import { parse } from 'yaml';
import { editFile, eventually, objects, on } from './cluster.js';

export const PRUNE = ['--prune', '--confirm', 'lab'];

const everyHost = new WeakMap();

/** Lists just these of the lab's hosts in its file. The others stay as they are: bare, or members. */
export async function listOnly(lab, ...names) {
  if (!everyHost.has(lab)) everyHost.set(lab, parse(await readFile(lab.file, 'utf8')).hosts);
  await editFile(lab, (spec) => {
    spec.hosts = names.map((name) => [...spec.hosts, ...everyHost.get(lab)].find((host) => host.name === name));
  });
}

export const nodeNames = async (lab) => (await objects(lab, 'nodes')).map(({ metadata }) => metadata.name);

/** The id of each process of the cluster on a host. A restart gives another. */
export const processesOn = (lab, host) =>
  on(lab, host, "ps -eo comm=,pid= | grep -E '^(kube|etcd|containerd |haproxy|keepalived|coredns)' | sort");

export async function create(lab, ...items) {
  expect(await lab.create(...items)).toMatchObject({ code: 0 });
}

export const disruptiveOf = ({ json }) => json.steps.filter(({ disruptive }) => disruptive).map(({ id }) => id);

/** A lab host has no firmware, so a reboot leaves it off. This stands in for that. */
export async function startsAgain(lab, host) {
  await eventually(() => expect(existsSync(lab.netns(host))).toBe(false), 240);
  await lab.control('start', host);
}
