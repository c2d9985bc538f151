#!/usr/bin/env bash
# Makes the profiles in this folder again, default.pgo among them.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# Without cgo, so that a profile names no library of this system.
CGO_ENABLED=0 go -C "$root" build -trimpath -o "$work/loadgen" ./cmd/loadgen
cd "$work"

load() {
	local name=$1
	shift
	printf '\n== %s\n' "$name"
	./loadgen run --duration 2s --cpuprofile "$name-cpu.pprof" --memprofile "$name-heap.pprof" "$@"
}
load count --window 1024/64 --keys 1k
load keyed --window 500ms --keys 1M --key-type string
load pipeline --window 10s/1s --keys 1k --batch 1

printf '\n== replay\n'
./loadgen sample --rows 20M >requests.csv
./loadgen replay requests.csv --window 1m --lag 2s --time time --key route --value ms \
	--out results.jsonl --cpuprofile replay-cpu.pprof

# Naming the binary replaces the temporary path that a profile records for it.
for profile in *.pprof; do
	go tool pprof -proto -output "$root/profiles/$profile" loadgen "$profile" 2>/dev/null
done
go tool pprof -proto -output "$root/profiles/default.pgo" loadgen ./*-cpu.pprof 2>/dev/null
