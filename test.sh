#!/usr/bin/env bash
# Runs the tests of every module. Arguments go to `go test`, as in ./test.sh -race.
# loadgen's profile is left out, since it would have every package compiled twice.
set -euo pipefail
cd "$(dirname "$0")"
for mod in $(find . -name go.mod -not -path '*/testdata/*' | sort); do
	(cd "$(dirname "$mod")" && go test -pgo=off "$@" ./...)
done
