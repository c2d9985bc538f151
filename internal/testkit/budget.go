package testkit

import (
	"runtime"
	"testing"
	"time"
)

// Budget fails t if f allocates over limit bytes in all, and panics if f takes over
// a minute. It is for inputs on which a wrong design would take hours or gigabytes.
func Budget(t *testing.T, limit uint64, f func()) {
	t.Helper()
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	watchdog := time.AfterFunc(time.Minute, func() { panic(t.Name() + " has run for a minute") })
	defer watchdog.Stop()
	f()
	runtime.ReadMemStats(&after)
	if bytes := after.TotalAlloc - before.TotalAlloc; bytes > limit {
		t.Errorf("allocated %d bytes, want at most %d", bytes, limit)
	}
}
