package stream

import (
	"math"

	"github.com/sash/sash/internal/raw"
	"github.com/sash/sash/window"
)

// maxBatch is the most values in a batch that the driver makes. It is also the
// room that a Source is offered at first.
const maxBatch = 1024

// These lie outside the range of valid timestamps, which is from window.MinTime
// to window.MaxTime.
const (
	minTime window.Time = math.MinInt64 // a watermark that has not yet moved, or no time at all
	maxTime window.Time = math.MaxInt64 // a deadline that never comes
)

// A batch is what one stage passes to the next: values, and what is known about
// them, in parallel slices. One without values still carries the watermark.
type batch struct {
	keys   raw.Slice     // one for each value after KeyBy, and otherwise none
	values raw.Slice     // they have no gaps between them, so raw.Values can read them
	times  []window.Time // one for each value, one for all, or none if no stage needs them
	ids    []ID          // one for each value, or none if no stage needs them

	// watermarks has the watermark before each value, or is empty if the watermark
	// does not move within the batch.
	watermarks []window.Time
	watermark  window.Time // after the last value

	last bool // the stream ends with this batch
}

// time returns the time of value i. The batch must have times.
func (b *batch) time(i int) window.Time { return b.times[min(i, len(b.times)-1)] }
