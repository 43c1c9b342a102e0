#!/bin/sh
# Builds three control planes and a worker in the lab, and leaves them running.
set -eu
cd "$(dirname "$0")/.."
sh scripts/setup.sh
keelson() { node dist/cli/main.js "$@"; }

# A lab left by an earlier demo may have been stopped by a reboot, so each demo starts afresh.
[ ! -d .lab/.keelson-lab ] || keelson lab down --dir .lab
keelson lab up --control-planes 3 --workers 1 --dir .lab
keelson apply -f .lab/cluster.yaml --yes
keelson lab shell --dir .lab -- kubectl get nodes

cat <<END

The cluster is still running.
  Use it:     npx keelson lab shell --dir .lab
  Remove it:  npx keelson lab down --dir .lab
END
