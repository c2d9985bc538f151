package stream

import (
	"math/bits"
	"slices"
	"time"

	"github.com/sash/sash/window"
)

// backlog is what a source has given and the driver has not yet taken.
type backlog[K comparable, T any] struct {
	keys     []K // one for each value, or none
	values   []T
	ids      []ID   // one for each value, or none
	spans    []span // they cover the values, if a stage needs times
	silentAt window.Time
	position position // after the values
}

// A source waits once its backlog has reached a limit between these. The greater
// must outlast the waking of a goroutine, or source and driver would only take turns.
const minBacklog, maxBacklog = 32, 16 << 10

// backlogLimit returns the limit for a source that has given so many values, of
// which the last n took the driver so long.
func (r *run) backlogLimit(n int, took time.Duration, given uint64) int {
	// All backlogs, two for each source, are to get through in a fifth of the grace.
	share := max(r.options.Grace/time.Duration(10*len(r.inlets)), time.Millisecond)
	inTime := float64(n) * float64(share) / float64(took+1)
	// A short run would spend more on making a large buffer than it gains by it.
	worthwhile := max(uint64(1)<<bits.Len64(given/32), 4*maxBatch)
	return int(max(min(inTime, float64(worthwhile), maxBacklog), minBacklog))
}

// extend is append with long strides toward limit, since a backlog that grows at
// all mostly gets there.
func extend[T any](column, more []T, limit int) []T {
	if len(more) == 0 {
		return column
	}
	if need := len(column) + len(more); need > cap(column) {
		column = slices.Grow(column, max(need, min(8*need, limit+maxBatch))-len(column))
	}
	return append(column, more...)
}

// span is values that were read at one time. It starts where the one before ends.
type span struct {
	end int
	at  window.Time
}

// longSpan is worth a batch of its own, since windows are faster with one time for all.
const longSpan = 64

// cut returns where the batch ends that begins at start, and appends its times
// to dst: one each, one for all, or none. None of them is below floor.
func cut(dst []window.Time, spans []span, start, end int, floor window.Time) (times []window.Time, rest []span, _ int) {
	if len(spans) == 0 {
		return dst, nil, end
	}
	if first := spans[0]; first.end-start >= longSpan || first.end >= end {
		if first.end <= end {
			spans = spans[1:]
		}
		return append(dst, max(first.at, floor)), spans, min(first.end, end)
	}
	for ; len(spans) > 0 && spans[0].end <= end && spans[0].end-start < longSpan; spans = spans[1:] {
		for floor = max(spans[0].at, floor); start < spans[0].end; start++ {
			dst = append(dst, floor)
		}
	}
	return dst, spans, start
}

// section returns column[start:end], or nothing of a column that is not in use.
func section[T any](column []T, start, end int) []T {
	if len(column) == 0 {
		return nil
	}
	return slices.Clip(column[start:end])
}
