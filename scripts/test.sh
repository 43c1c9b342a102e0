#!/bin/sh
# `test.sh` is what CI runs. `test.sh full [WORD]` runs every lab scenario, or those whose file name has WORD.
set -eu
cd "$(dirname "$0")/.."
sh scripts/setup.sh

if [ "${1-}" = full ]; then
  shift
  exec npx vitest run --project core --project long --reporter verbose "$@"
fi

npm run --silent lint
npm run --silent typecheck
npm run --silent test:unit
npx vitest run --project core --reporter verbose
