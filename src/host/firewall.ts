import type { Seen } from '../facts/host.js';
import { sh } from '../remote/shell.js';
import { asFile, wordsOf } from '../util/text.js';
import { firewalldService, fromPodsZone, type Openings, openingsOf, toPodsPolicy, ufwRules } from './firewall-rules.js';
import type { Part, Wish } from './part.js';
import { undoKeys } from './undo.js';
import { isActive, isEnabled } from './units.js';

const SERVICE = '/etc/firewalld/services/keelson.xml';
const ZONE = '/etc/firewalld/zones/keelson.xml';
const POLICY = '/etc/firewalld/policies/keelson-pods.xml';

const SWITCHES = {
  firewalld: { off: sh`systemctl --quiet disable --now firewalld`, on: sh`systemctl --quiet enable --now firewalld` },
  ufw: { off: sh`ufw disable`, on: sh`ufw --force enable` },
};
type Firewall = keyof typeof SWITCHES;

const isOn = (host: Seen, firewall: Firewall): boolean =>
  firewall === 'ufw' ? host.facts.ufw.active : isActive(host, 'firewalld');

const turnedOff = (host: Seen, firewall: Firewall): boolean => undoKeys(host, 'firewall').includes(`${firewall}-off`);

function openFirewalld(host: Seen, openings: Openings): Wish {
  const { pods } = openings;
  const device = host.facts.addresses.find(({ address }) => address === host.address)?.device ?? '';
  // Before 0.9, firewalld has no policies.
  const direct = ['ipv4', 'filter', 'FORWARD', '0', '-d', pods ?? '', '-j', 'ACCEPT'];
  const podFiles = (range: string) => [
    { path: ZONE, content: fromPodsZone(range) },
    { path: POLICY, content: toPodsPolicy(range) },
  ];
  return {
    summary: "Open the cluster's ports in firewalld",
    files: [{ path: SERVICE, content: firewalldService(openings) }, ...(pods ? podFiles(pods) : [])],
    activate: sh`firewall-cmd -q --reload
      zone=$(firewall-cmd --get-zone-of-interface=${device} 2>/dev/null) || zone=$(firewall-cmd --get-default-zone)
      firewall-cmd -q --permanent --zone="$zone" --add-service=keelson
      ${pods !== undefined && sh`firewall-cmd --get-policies >/dev/null 2>&1 || firewall-cmd -q --permanent --direct --add-rule ${direct}`}
      firewall-cmd -q --reload`,
    inEffect: host.facts.firewalldZones.length > 0,
    undo: {
      firewalld: sh`if firewall-cmd -q --state; then edit='firewall-cmd --permanent'; remove=--remove-service; else edit=firewall-offline-cmd; remove=--remove-service-from-zone; fi
        for file in $(grep -ls 'service name="keelson"' /etc/firewalld/zones/*.xml); do $edit --zone="$(basename "$file" .xml)" "$remove=keelson"; done
        ${pods !== undefined && sh`$edit --direct --remove-rule ${direct} >/dev/null 2>&1 || :`}
        rm -f ${[SERVICE, ZONE, POLICY]}
        if firewall-cmd -q --state; then firewall-cmd -q --reload; fi`,
    },
  };
}

/** A rule that was there before is not Keelson's to delete. */
function openUfw(host: Seen, openings: Openings): Wish {
  const rules = ufwRules(openings);
  const missing = rules.filter((rule) => !host.facts.ufw.rules.includes(rule));
  const deletion = (rule: string) => sh`ufw ${wordsOf(rule.replace('allow', 'delete allow'))} || :`;
  return {
    summary: "Open the cluster's ports in ufw",
    files: [],
    changes: missing.length > 0 ? asFile(missing.map((rule) => `+ufw ${rule}`)) : undefined,
    activate: sh`${missing.map((rule) => sh`ufw ${wordsOf(rule)}`)}`,
    inEffect: missing.length === 0,
    undo: Object.fromEntries(
      rules.map((rule) => [`ufw-${rule.replace(/[ /]/g, '_')}`, missing.includes(rule) ? deletion(rule) : undefined]),
    ),
  };
}

function turnOff(host: Seen): Wish | undefined {
  const all: Firewall[] = ['firewalld', 'ufw'];
  const on = all.filter((name) => isOn(host, name) || (name === 'firewalld' && isEnabled(host, name)));
  const ours = all.filter((name) => on.includes(name) || turnedOff(host, name));
  if (ours.length === 0) return undefined;
  return {
    summary: `Turn ${ours.join(' and ')} off`,
    files: [],
    activate: sh`${on.map((name) => SWITCHES[name].off)}`,
    inEffect: on.length === 0,
    undo: Object.fromEntries(ours.map((name) => [`${name}-off`, SWITCHES[name].on])),
  };
}

export const firewallPart: Part = {
  name: 'firewall',
  title: 'the changes to the firewall',
  paths: [SERVICE, ZONE, POLICY],
  watch: () => ({ units: ['firewalld'] }),
  wish(cluster, host) {
    const { firewall } = cluster.spec.os;
    if (firewall === 'keep') return undefined;
    if (firewall === 'disable') return turnOff(host);
    // One that Keelson turned off comes back in this very step.
    const guards = (name: Firewall) => isOn(host, name) || turnedOff(host, name);
    if (guards('firewalld')) return openFirewalld(host, openingsOf(cluster, host));
    return guards('ufw') ? openUfw(host, openingsOf(cluster, host)) : undefined;
  },
};
