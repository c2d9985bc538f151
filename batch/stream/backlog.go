package stream

import (
	"math/bits"
	"time"

	"github.com/sash/sash/window"
)

// A backlog is the values that have reached a handoff, and that the driver has not yet
// passed on. They have no keys, since KeyBy runs on the driver.
type backlog struct {
	values column
	len    int    // how many values there are
	ids    []ID   // one for each value, or none if no stage needs them
	spans  []span // they cover all the values, or are none if no stage needs times

	position position // the source's, after these values

	// silentAt is when the source reported that it had nothing, if that was the last
	// thing it did. Otherwise it is minTime.
	silentAt window.Time
}

// reset empties the backlog, and keeps its capacity.
func (l *backlog) reset() {
	l.values.reset()
	l.len = 0
	l.ids = l.ids[:0]
	l.spans = l.spans[:0]
}

// A source waits once its backlog has reached a limit, which lies between these.
const (
	minBacklog = 32
	// A backlog this large lasts longer than it takes to wake a goroutine. With less,
	// the source and the driver would take turns instead of running at the same time.
	maxBacklog = 16 << 10
)

// backlogLimit returns the limit for a source's backlog. The driver has just spent
// elapsed on n values of that source, which has produced total in all.
func (r *run) backlogLimit(n int, elapsed time.Duration, total uint64) int {
	// Each source has two backlogs, and all should drain within a fifth of the grace.
	timeEach := max(r.options.Grace/time.Duration(10*len(r.handoffs)), time.Millisecond)
	drainable := float64(n) * float64(timeEach) / float64(elapsed+1)

	// A short run would spend more on making a large buffer than it gains by it.
	worthwhile := max(uint64(1)<<bits.Len64(total/32), 4*maxBatch)

	return int(max(min(drainable, float64(worthwhile), maxBacklog), minBacklog))
}

// A span is consecutive values of a backlog that were read at the same time. It starts
// where the span before it ends.
type span struct {
	end  int // the index after its last value
	time window.Time
}

// longSpan is the length from which a span gets a batch of its own. Windows are faster
// with one time for all of a batch.
const longSpan = 64

// cutBatch decides where the batch ends that begins at index start of a backlog. That
// is at limit or before. The spans are those that have values from start on.
//
// It appends the batch's times to dst: one for each value, one for all, or none if there
// are no spans. They never decrease, and none is below floor. It also returns the spans
// that have values from end on.
func cutBatch(dst []window.Time, spans []span, start, limit int, floor window.Time) (
	times []window.Time, rest []span, end int,
) {
	if len(spans) == 0 {
		return dst, nil, limit
	}

	// A span that is long, or that fills the batch, gives all values one time.
	if first := spans[0]; first.end-start >= longSpan || first.end >= limit {
		if first.end <= limit {
			spans = spans[1:]
		}
		return append(dst, max(first.time, floor)), spans, min(first.end, limit)
	}

	// Otherwise the batch is as many short spans as fit.
	end = start
	for len(spans) > 0 && spans[0].end <= limit && spans[0].end-end < longSpan {
		floor = max(spans[0].time, floor)
		for ; end < spans[0].end; end++ {
			dst = append(dst, floor)
		}
		spans = spans[1:]
	}
	return dst, spans, end
}
