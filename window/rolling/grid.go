package rolling

import (
	"errors"
	"fmt"
	"math"
	"sync/atomic"
	"time"

	"github.com/sash/sash/window"
)

// MaxBuckets is the most buckets in a duration. Each read visits them all.
const MaxBuckets = 100_000

// The reasons for which a caller's time is refused.
var (
	ErrExpired = errors.New("rolling: the time has left the window")
	// ErrFuture keeps one bad timestamp from moving the window away from all good ones.
	ErrFuture = errors.New("rolling: the time is ahead of the clock")
)

// grid cuts time into buckets, of which a window is the newest count.
type grid struct {
	width, offset, count int64
}

func newGrid(spec window.Spec) (grid, error) {
	if err := spec.Validate(); err != nil {
		return grid{}, err
	}
	size, slide := spec.Duration()
	switch {
	case spec.Kind() != window.KindDuration:
		return grid{}, fmt.Errorf("rolling: spec %q: want a tumbling or sliding duration, such as 10s/1s", spec)
	case size%slide != 0:
		return grid{}, fmt.Errorf("rolling: spec %q: size %v is not a whole number of slides of %v", spec, size, slide)
	case size/slide > MaxBuckets:
		return grid{}, fmt.Errorf("rolling: spec %q: %d buckets, want at most %d", spec, int64(size/slide), MaxBuckets)
	}
	return grid{int64(slide), int64(spec.Offset()), int64(size / slide)}, nil
}

// locate returns the start of the bucket that holds t, and its place in a ring.
func (g *grid) locate(t int64) (start int64, place int) {
	number, into := floorDiv(t-g.offset, g.width)
	_, lap := floorDiv(number, g.count)
	return t - into, int(lap)
}

func floorDiv(a, b int64) (quotient, remainder int64) {
	if quotient, remainder = a/b, a%b; remainder < 0 {
		return quotient - 1, remainder + b
	}
	return quotient, remainder
}

// oldest returns the start of the window whose newest bucket starts at newest.
func (g *grid) oldest(newest int64) int64 { return newest - (g.count-1)*g.width }

// tolerance is how far ahead of the clock a bucket may start. It allows for other
// machines' clocks, and for the second by which ours may trail the wall clock.
func (g *grid) tolerance() int64 {
	return min(max(g.count*g.width/10, int64(time.Second)), int64(5*time.Minute))
}

// never is before every valid time.
const never = math.MinInt64

// A stamp is a time, and whether it came from the caller or from the clock.
type stamp struct {
	time     int64
	byCaller bool
}

// byClock stands for the present, until the clock is read.
var byClock stamp

// origin is when watching began. A rate is not spread over any time before it.
type origin struct {
	created int64
	at      atomic.Int64 // never, until the first record
}

func newOrigin(created int64) *origin {
	o := &origin{created: created}
	o.at.Store(never)
	return o
}

// note takes in a record's time. Watching began at creation, unless the caller's
// times are not the clock's: then it began with the earliest of them.
func (o *origin) note(t int64, now func() int64) {
	at := o.at.Load()
	if at == never && t >= o.created && t <= now() {
		t = o.created
	}
	for (at == never || t < at) && !o.at.CompareAndSwap(at, t) {
		at = o.at.Load()
	}
}
