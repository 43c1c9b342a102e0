#!/bin/bash
# kubeadm's documented upgrade of the cluster that install.sh built, one node at a time. To its advantage, all hosts get
# their files at once beforehand, and `upgrade plan` is left out. etcd and CoreDNS keep their versions, as with Keelson.
. "$(dirname "$0")/parts.sh"

supply() {
  on "$1" 'mkdir /var/tmp/new; cd /var/tmp/new; tar -x; sha256sum --quiet -c var/tmp/SHA256SUMS
    mv usr/local/bin/kubeadm /usr/local/bin' <"$stage/$(role_of "$1").tar"
  import_images "$1"
}

# An API server that has just restarted refuses requests for a moment.
retried() { "$@" || { sleep 2; "$@"; } || { sleep 5; "$@"; }; }

upgrade() {
  on "$1" "kubeadm upgrade $2 --etcd-upgrade=false --ignore-preflight-errors=all --skip-phases=addon/coredns"
  retried k "drain ${1%=*} --ignore-daemonsets"
  on "$1" 'mv /var/tmp/new/usr/local/bin/* /usr/local/bin; systemctl daemon-reload; systemctl restart kubelet'
  retried k "uncordon ${1%=*}"
}

each supply "${servers[@]}" "${workers[@]}"
upgrade "${servers[0]}" "apply --yes v$VERSION"
for host in "${servers[@]:1}" "${workers[@]}"; do upgrade "$host" node; done
k "wait --for=jsonpath={.status.nodeInfo.kubeletVersion}=v$VERSION nodes --all --timeout=180s"
k 'wait --for=condition=Ready nodes --all --timeout=180s'
smoke_test "${workers[0]}" "${workers[1]}"
