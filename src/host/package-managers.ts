import type { Seen } from '../facts/host.js';
import { type Script, sh } from '../remote/shell.js';
import { throughProxy } from './http-proxy.js';

export const MANAGERS = ['apt-get', 'dnf', 'yum'] as const;

/** By the commands that a host has, since the RHEL family goes by many names and not all own up to it. */
export const managerOf = (host: Seen) => MANAGERS.find((name) => host.facts.commands.has(name));

export const FORMATS = {
  deb: {
    installed: sh`dpkg-query -W -f '\${db:Status-Abbrev}\${Package}\\n' | sed -n 's/^[ih]i //p'`,
    // Unattended upgrades often hold dpkg's lock in a machine's first minutes.
    install: (files: string[]) => sh`export DEBIAN_FRONTEND=noninteractive
      until output=$(dpkg --force-confold -i ${files} 2>&1); do
        case $output in *'locked by another process'*) sleep 2 ;; *) echo "$output"; exit 1 ;; esac
      done`,
  },
  rpm: {
    installed: sh`rpm -qa --qf '%{NAME}\\n'`,
    install: (files: string[]) => sh`rpm -Uv --replacepkgs ${files}`,
  },
};

// While it exists, systemd calls chrony's own service enabled.
const CHRONY_ALIAS = '/etc/systemd/system/chronyd.service';

/** Debian starts a daemon as it installs it, on ports and with a configuration that are not ours. */
export const withoutStarting = (daemons: string[], install: Script): Script => sh`export SYSTEMD_OFFLINE=1
  ${install}
  for name in ${daemons}; do rm -f /etc/systemd/system/*.wants/"$name.service" /etc/systemd/system/*.wants/"$name"d.service; done
  ${daemons.includes('chrony') && sh`[ ! -L ${CHRONY_ALIAS} ] || rm ${CHRONY_ALIAS}`}`;

export function fetchPackages(host: Seen, names: string[]): Script {
  const manager = managerOf(host);
  if (!manager) return sh`echo The bundle lacks ${names}, and this host has no apt-get, dnf or yum.; exit 1`;
  // One dead source fails the update, and the others may still have what is wanted.
  const apt = sh`export DEBIAN_FRONTEND=noninteractive
    dpkg --force-confold --configure -a || :
    apt-get -q update || :
    apt-get -qy -o DPkg::Lock::Timeout=300 -o Dpkg::Options::=--force-confold --no-install-recommends install ${names}`;
  // yum skips a name that it does not know, and still ends well.
  const rpm = sh`${manager} -y install ${names}; rpm -q --whatprovides ${names}`;
  return sh`${throughProxy}
    ${manager === 'apt-get' ? apt : rpm}`;
}

/** The package manager keeps any that something installed since depends on. chrony stays where it stands in for a time daemon. */
export function removePackages(names: string[]): Script {
  const spareChrony = sh`if systemctl --quiet is-active chrony; then names=$(printf '%s\\n' $names | grep -vx chrony || :); fi`;
  return sh`names=${names.join(' ')}
    ${names.includes('chrony') && spareChrony}
    if command -v dpkg >/dev/null; then DEBIAN_FRONTEND=noninteractive dpkg --purge $names || :
    else rpm -e $(for name in $names; do if rpm -q --quiet "$name"; then echo "$name"; fi; done) || :; fi`;
}
