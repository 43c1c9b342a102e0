import { CA_KEY, KUBELET_PKI, KUBERNETES, PKI } from '../distros/kubeadm/paths.js';
import { fact } from '../facts/fact.js';
import { section, sectionsOf } from '../facts/inheritance.js';
import { sh } from '../remote/shell.js';
import { linesOf } from '../util/text.js';

/** Of kubeadm-ha's default key and the three in the Kubernetes manual: SHA-256 of the base64 text and a line end. */
const WELL_KNOWN_KEYS = [
  'dbb781b7acc72d1c6d1e1eed25b83c689dbd0215ac3bcbf9a3958b10ecd79fe2',
  'a17ab1812eb9a78c7a3ebbec5745938f8080dcbbca5c498a52bf1aeae17ec4bf',
  'aa69072839045bc2c4613d6d5784b1ba7f33135043574f3a6b8e539eb3a23d66',
  '2b7f61854fa9b4f86edaa9b71dcc6312eaa3d08df2ca749f473096eeb8d8b67c',
];

const SECRET = 'PRIVATE KEY-----|client-key-data: |secret"?: *"?[A-Za-z0-9+/]{22}|oken: *"?[a-z0-9]{6}\\.[a-z0-9]{16}';

export interface Exposure {
  /** Files with a key or a token that every user of the host can read. */
  readable: string[];
  wellKnownKey: boolean;
  holdsAuthority: boolean;
  /** The controller manager logs in with the key that signs service accounts' tokens. */
  signingKeyReused: boolean;
}

/** Secrets are compared on the host, and only the verdict leaves it. */
export function exposure(encryptionConfig: string | undefined) {
  const places = [KUBERNETES, KUBELET_PKI, ...(encryptionConfig ? [encryptionConfig] : [])];
  const script = sh`${section('readable', sh`find ${places} -type f -perm -004 -size -200k -exec grep -lE -e ${SECRET} {} +`)}
    ${section(
      'key',
      sh`grep -oE '[A-Za-z0-9+/]{22,}=*' ${encryptionConfig ?? '/dev/null'} | while read -r key; do echo "$key" | sha256sum; done |
        grep -cF ${WELL_KNOWN_KEYS.flatMap((digest) => ['-e', digest])}`,
    )}
    ${section('authority', sh`ls ${CA_KEY}`)}
    ${section('reused', sh`sed -n 's/^ *client-key-data: //p' ${KUBERNETES}/controller-manager.conf | base64 -d | cmp -s - ${PKI}/sa.key && echo yes`)}`;
  return fact(script, (output): Exposure => {
    const lines = (name: string) => linesOf(sectionsOf(output).get(name) ?? '');
    return {
      readable: [...new Set(lines('readable'))].sort(),
      wellKnownKey: Number(lines('key')[0]) > 0,
      holdsAuthority: lines('authority').length > 0,
      signingKeyReused: lines('reused').length > 0,
    };
  });
}
