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

// cut sets e to events i to j of all.
func (e *events[In]) cut(all *events[In], i, j int) {
	e.values, e.times, e.marks = all.values[i:j], all.times, all.marks
	if len(all.times) > 1 {
		e.times = all.times[i:j]
	}
	if len(all.marks) > 0 {
		e.marks = all.marks[i:j]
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
	return i + firstOutside(e.times[i:], start, end)
}

// before returns the index of the first event from i up to j whose time or mark is
// not before end, or j.
func (e *events[In]) before(i, j int, end Time) int {
	all := *e
	for i < j && max(all.time(i), all.mark(i)) < end {
		i++
	}
	return i
}

// firstOutside returns the index of the first time outside [start, end), or len(times).
func firstOutside(times []Time, start, end Time) (i int) {
	width := uint64(end - start)
	for ; i+4 <= len(times); i += 4 {
		if t := times[i : i+4]; uint64(t[0]-start) >= width || uint64(t[1]-start) >= width || uint64(t[2]-start) >= width || uint64(t[3]-start) >= width {
			break
		}
	}
	for i < len(times) && uint64(times[i]-start) < width {
		i++
	}
	return i
}
