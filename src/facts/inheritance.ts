import { type Script, sh } from '../remote/shell.js';
import { fact } from './fact.js';

const MARK = '\n@keelson-section ';
const MANIFESTS = '/etc/kubernetes/manifests';
const PKI = '/etc/kubernetes/pki';

export const KUBELET_CLIENT = '/var/lib/kubelet/pki/kubelet-client-current.pem';
/** With its key, kubeadm-ha gives every node the same one. */
export const KUBELET_SERVING = '/var/lib/kubelet/pki/kubelet.crt';
export const CERTIFICATES = [
  ...['ca', 'apiserver', 'etcd/ca', 'etcd/peer', 'etcd/server'].map((name) => `${PKI}/${name}.crt`),
  KUBELET_CLIENT,
  KUBELET_SERVING,
];

/** How a host that Keelson did not build is set up. It holds no private key. */
export interface Inheritance {
  /** Static pods and the kubelet's drop-ins, by path. */
  files: Map<string, string>;
  /** PEM texts, by path. */
  certificates: Map<string, string>;
  /** The command line of the running kubelet, and the file that it names. */
  kubelet: { words: string[]; config: string };
  containerd: { version?: string; config: string; defaults: string };
}

/** Prints its output under a name that `sectionsOf` finds again. */
export const section = (name: string, command: Script): Script => sh`printf '%s%s\\n' ${MARK} ${name}; ${command}`;

export function sectionsOf(output: string): Map<string, string> {
  const parts = output.split(MARK).slice(1);
  return new Map(parts.map((part) => [part.slice(0, part.indexOf('\n')), part.slice(part.indexOf('\n') + 1)]));
}

const script = sh`pid=$(systemctl show -p MainPID kubelet | tr -cd 0-9)
  ${section('kubelet', sh`tr '\\0' '\\n' <"/proc/$pid/cmdline"`)}
  config=$(tr '\\0' ' ' <"/proc/$pid/cmdline" | sed -n 's/.* --config[= ]\\([^ ]*\\).*/\\1/p')
  ${section('kubelet-config', sh`cat "$config"`)}
  ${section('containerd', sh`containerd --version`)}
  ${section('containerd-config', sh`cat /etc/containerd/config.toml`)}
  ${section('containerd-defaults', sh`containerd config default`)}
  for path in ${MANIFESTS}/*.yaml $(systemctl show -p DropInPaths kubelet | cut -d= -f2-); do
    [ -f "$path" ] && printf '%s%s\\n' ${MARK} "$path" && cat "$path"
  done
  ${CERTIFICATES.map((path) => section(path, sh`sed -n '/BEGIN CERTIFICATE/,/END CERTIFICATE/p' ${path}`))}`;

function parse(output: string): Inheritance | undefined {
  if (output === '') return undefined;
  const sections = sectionsOf(output);
  const text = (name: string) => sections.get(name) ?? '';
  const paths = [...sections].filter(([name, content]) => name.startsWith('/') && content !== '');
  return {
    files: new Map(paths.filter(([path]) => !CERTIFICATES.includes(path))),
    certificates: new Map(paths.filter(([path]) => CERTIFICATES.includes(path))),
    kubelet: { words: text('kubelet').split('\n').filter(Boolean), config: text('kubelet-config') },
    containerd: {
      version: /\d+\.\d+\.\d+/.exec(text('containerd'))?.[0],
      config: text('containerd-config'),
      defaults: text('containerd-defaults'),
    },
  };
}

/** Only an adopted cluster pays for it. */
export const inheritance = (adopted: boolean) => fact(adopted ? script : sh`:`, parse);
