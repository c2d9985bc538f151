package rolling

import (
	"errors"
	"fmt"
	"time"

	"github.com/sash/sash/window"
)

// MaxBuckets is the most buckets in a duration. Each read visits them all.
const MaxBuckets = 100_000

// The reasons for which a caller's time is refused.
var (
	// ErrExpired means that the time is before the oldest bucket of the window.
	ErrExpired = errors.New("rolling: the time has left the window")
	// ErrFuture means that the time is too far ahead of the clock. Refusing it keeps
	// one bad timestamp from moving the window away from all the good ones.
	ErrFuture = errors.New("rolling: the time is ahead of the clock")
)

// A grid divides time into buckets of equal width.
type grid struct {
	width  int64 // of a bucket, in nanoseconds
	offset int64 // buckets start this long after each multiple of width
	count  int64 // the number of buckets in a window, from 1 to MaxBuckets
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
		return grid{}, fmt.Errorf("rolling: spec %q: size %v is not a whole number of slides of %v",
			spec, size, slide)
	case size/slide > MaxBuckets:
		return grid{}, fmt.Errorf("rolling: spec %q: %d buckets, want at most %d",
			spec, int64(size/slide), MaxBuckets)
	}
	return grid{width: int64(slide), offset: int64(spec.Offset()), count: int64(size / slide)}, nil
}

// locate returns the start of the bucket that holds t, and its index in a ring of count buckets.
func (g *grid) locate(t int64) (start int64, index int) {
	number, sinceStart := floorDiv(t-g.offset, g.width)
	_, inRing := floorDiv(number, g.count)
	return t - sinceStart, int(inRing)
}

// floorDiv divides by a positive b and rounds down, so the remainder is never negative.
func floorDiv(a, b int64) (quotient, remainder int64) {
	quotient, remainder = a/b, a%b
	if remainder < 0 {
		return quotient - 1, remainder + b
	}
	return quotient, remainder
}

// windowStart returns the start of the window whose newest bucket starts at newest.
func (g *grid) windowStart(newest int64) int64 { return newest - (g.count-1)*g.width }

// tolerance returns how far ahead of the clock a bucket may start. It allows for other
// machines' clocks, and for the second by which ours may trail the wall clock.
func (g *grid) tolerance() int64 {
	return min(max(g.count*g.width/10, int64(time.Second)), int64(5*time.Minute))
}
