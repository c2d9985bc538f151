package batch

import (
	"math"
	"sync/atomic"

	"github.com/sash/sash/internal/grid"
	"github.com/sash/sash/window"
)

// The extremes of the type, which lie outside the range of valid timestamps.
const (
	minTime window.Time = math.MinInt64 // a watermark that has not moved yet
	maxTime window.Time = math.MaxInt64 // a deadline that does not come
)

// atomicTime is a time that any goroutine may read and write.
type atomicTime struct{ nanos atomic.Int64 }

func (a *atomicTime) load() window.Time   { return window.Time(a.nanos.Load()) }
func (a *atomicTime) store(t window.Time) { a.nanos.Store(int64(t)) }

// raise stores t if that is later, and reports whether it did.
func (a *atomicTime) raise(t window.Time) bool {
	for old := a.nanos.Load(); int64(t) > old; old = a.nanos.Load() {
		if a.nanos.CompareAndSwap(old, int64(t)) {
			return true
		}
	}
	return false
}

// lower stores t if that is earlier.
func (a *atomicTime) lower(t window.Time) {
	for old := a.nanos.Load(); int64(t) < old; old = a.nanos.Load() {
		if a.nanos.CompareAndSwap(old, int64(t)) {
			return
		}
	}
}

// paneEnd returns the first time after t that the windows can tell from t, as a
// timestamp or as a watermark. For duration windows that is the next start or end
// of a window, and for the other kinds the next instant.
func paneEnd(windows *grid.Grid, t window.Time) window.Time {
	if windows.Slide == 0 || t < window.MinTime || t > window.MaxTime {
		return t + 1
	}
	return window.Time(windows.PaneAt(int64(t)).End)
}
