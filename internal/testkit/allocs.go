// Package testkit holds what the tests of several packages share.
package testkit

import (
	"runtime"
	"testing"
)

// NoAllocs fails t if f, once warm, allocates in 20 calls together. It skips t
// under the race detector, which allocates by itself.
func NoAllocs(t *testing.T, f func()) {
	t.Helper()
	if Race {
		t.Skip("the race detector allocates")
	}
	const calls, tries = 20, 3
	var allocs float64
	// The count covers the whole process, so a try may include the runtime's own allocations.
	for range tries {
		allocs = testing.AllocsPerRun(1, func() {
			for range calls {
				f()
			}
		})
		if allocs == 0 {
			return
		}
	}
	t.Errorf("%v allocations in %d calls, want none", allocs, calls)
}

// LiveHeap returns the bytes of heap that survive a garbage collection.
func LiveHeap() int64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.GC() // the second empties the sync.Pools
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}
