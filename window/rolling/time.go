package rolling

import (
	"math"
	"sync/atomic"

	"github.com/sash/sash/window"
)

// The least and the greatest time. They lie outside the valid times, which run from
// window.MinTime to window.MaxTime, so minTime can also mean that no time is set.
const (
	minTime = math.MinInt64
	maxTime = math.MaxInt64
)

// A timestamp is a time in Unix nanoseconds, and its source: the caller or the clock.
// Only a caller's time is ever refused.
type timestamp struct {
	time     int64
	byCaller bool
}

// byClock asks a record or a read to take its time from the clock.
var byClock timestamp

// recordAt returns the timestamp of a record at the caller's time t.
func recordAt(t window.Time) timestamp { return timestamp{time: int64(t), byCaller: true} }

// An origin is the time from which a statistic has been counting. A rate is not spread
// over any time before it. The keys of a Map share one, so it is safe for concurrent use.
type origin struct {
	created int64        // when the statistic or Map was made or reset
	time    atomic.Int64 // minTime until the first record; after that it only decreases
}

func newOrigin(created int64) *origin {
	o := &origin{created: created}
	o.time.Store(minTime)
	return o
}

// observe takes account of a record at t. If the first record lies between creation
// and now, the times are taken to be live, and the origin is the time of creation.
// Otherwise they are a replay, and it is that record's time. In both cases, a record
// before the origin moves it back.
func (o *origin) observe(t int64, now func() int64) {
	old := o.time.Load()
	if old == minTime && t >= o.created && t <= now() {
		t = o.created
	}
	for old == minTime || t < old {
		if o.time.CompareAndSwap(old, t) {
			return
		}
		old = o.time.Load()
	}
}
