package window

import "github.com/sash/sash/internal/kernel"

// events is a batch in columns, without its keys.
type events[In any] struct {
	values []In
	times  []Time // one each, one for all, or none if the engine reads no time
	marks  []Time // the watermark before each, or none if it stands still
}

func (e *events[In]) time(i int) Time { return e.times[min(i, len(e.times)-1)] }

func (e *events[In]) mark(i int) Time {
	if len(e.marks) == 0 {
		return dawn
	}
	return e.marks[i]
}

// limit keeps at most the first n events.
func (e *events[In]) limit(n int) {
	e.values, e.times, e.marks = head(e.values, n), head(e.times, n), head(e.marks, n)
}

func head[T any](s []T, n int) []T { return s[:min(n, len(s))] }

// skip drops the first n events.
func (e *events[In]) skip(n int) {
	e.values = e.values[n:]
	if len(e.times) > 1 {
		e.times = e.times[n:]
	}
	if len(e.marks) > 0 {
		e.marks = e.marks[n:]
	}
}

// within returns the index of the first event from i on whose time is outside
// [start, end), or the number of events.
func (e *events[In]) within(i int, start, end Time) int {
	if len(e.times) == 1 && start <= e.times[0] && e.times[0] < end {
		return len(e.values)
	}
	if i == 1 && len(e.times) >= 32 && start <= e.times[len(e.times)-1] && e.times[len(e.times)-1] < end { // then most likely all are
		if earliest, latest := kernel.Bounds(e.times); start <= earliest && latest < end {
			return len(e.times)
		}
	}
	for i < len(e.times) && uint64(e.times[i]-start) < uint64(end-start) {
		i++
	}
	return i
}
