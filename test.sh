#!/usr/bin/env bash
# Runs the tests of every module. Arguments go to `go test`, as in ./test.sh -race.
set -euo pipefail
cd "$(dirname "$0")"
for mod in $(find . -name go.mod -not -path '*/testdata/*' | sort); do
	(cd "$(dirname "$mod")" && go test "$@" ./...)
done
