import { sh } from '../remote/shell.js';
import { rowsOf } from '../util/text.js';
import { fact } from './fact.js';

/**
 * The running kernel, and the package in which Ubuntu and the RHEL family keep its less common modules.
 * The name holds the release, since the bare name would bring the modules of a newer kernel.
 * A container, or a kernel built without modules, has no index.
 */
export const kernel = fact(
  sh`release=$(uname -r); echo "release $release"
    if [ -f "/lib/modules/$release/modules.dep" ]; then
      echo indexed
      case $release in
      *.el[0-9]*uek.*) name=kernel-uek-modules-extra-$release ;;
      *.el[0-9]*+* | *.fc[0-9]*+*) name=kernel-\${release##*+}-modules-extra-\${release%+*} ;;
      *.el[0-9]* | *.fc[0-9]* | *.an[0-9]*) name=kernel-modules-extra-$release ;;
      *) name=; grep -qE '^ID(_LIKE)?=.*ubuntu' /etc/os-release && name=linux-modules-extra-$release ;;
      esac
      [ -z "$name" ] || echo "package $name"
      case $name in
      kernel-*) rpm -q --quiet "$name" && echo installed ;;
      linux-*) dpkg-query -W -f '\${db:Status-Abbrev}\\n' "$name" | grep -q '^[ih]i' && echo installed ;;
      esac
    fi`,
  (output) => {
    const said = new Map(rowsOf(output).map(([key, value]) => [key, value]));
    const [release, name] = [said.get('release'), said.get('package')];
    const extraModules = name === undefined ? undefined : { name, installed: said.has('installed') };
    return release === undefined ? undefined : { release, indexed: said.has('indexed'), extraModules };
  },
);
