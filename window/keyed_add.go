package window

import (
	"bytes"
	"fmt"
	"slices"
	"unsafe"

	"github.com/sash/sash/internal/kernel"
	"github.com/sash/sash/internal/keytable"
)

const (
	// A key that repeats minRun times is looked up once, and its values go to
	// the aggregator together.
	minRun = 8
	// maxRun bounds the results that wait to be delivered.
	maxRun = 1024
)

// Add adds one event. A count window without an idle timeout ignores t.
//
// The error is for a time out of range, a key unequal to itself or a closed
// engine. An event that is late or over the cap is no error: see [Keyed.Stats].
func (k *Keyed[K, In, Out]) Add(key K, t Time, value In) error {
	if k.closed {
		return ErrClosed
	}
	if err := k.hasher.Check(key); err != nil {
		return fmt.Errorf("window: %w", err)
	}
	if k.timed && (t < MinTime || t > MaxTime) {
		return t.rangeError()
	}
	k.Advance(k.watermark) // called from emit, windows may still be due
	k.accepted++
	k.one.time[0], k.one.value[0] = t, value
	k.engine.addRun(key, &k.one.events)
	clear(k.one.value[:])
	if k.follows {
		k.watermark = max(k.watermark, t.Add(-k.options.Watermark.lag))
	}
	k.Advance(k.watermark)
	k.deliver()
	return nil
}

// AddBatch adds events in order, as Add would, or refuses them all. There is a
// time for each event or one for all; a count window without an idle timeout
// needs none. The slices are not kept.
func (k *Keyed[K, In, Out]) AddBatch(keys []K, times []Time, values []In) error {
	return k.AddMarked(keys, times, nil, values)
}

// AddMarked is AddBatch with Advance(marks[i]) before event i. It is for an
// engine that sees only part of a stream, whose watermark moves between the
// events that it sees.
func (k *Keyed[K, In, Out]) AddMarked(keys []K, times, marks []Time, values []In) error {
	if err := k.check(keys, times, marks, values); err != nil {
		return err
	}
	rest := events[In]{times: times, marks: marks, values: values}
	if !k.timed {
		rest = events[In]{values: values}
	}
	for len(keys) > 0 {
		k.Advance(rest.mark(0))
		if k.closed { // by emit
			return fmt.Errorf("%w with %d events of the batch to go", ErrClosed, len(keys))
		}
		n := k.addChunk(keys, &rest)
		keys = keys[n:]
		rest.skip(n)
	}
	return nil
}

func (k *Keyed[K, In, Out]) check(keys []K, times, marks []Time, values []In) error {
	n := len(keys)
	switch {
	case k.closed:
		return ErrClosed
	case len(values) != n:
		return fmt.Errorf("window: got %d values for %d keys", len(values), n)
	case len(times) != n && len(times) != 1 && (k.timed || len(times) != 0):
		return fmt.Errorf("window: got %d times for %d keys, want one each or one for all", len(times), n)
	case len(marks) != n && len(marks) != 0:
		return fmt.Errorf("window: got %d marks for %d keys", len(marks), n)
	}
	if i, err := k.hasher.CheckAll(keys); err != nil {
		return fmt.Errorf("window: event %d: %w", i, err)
	}
	if !k.timed || len(times) == 0 {
		return nil
	}
	if earliest, latest := kernel.Bounds(times); earliest < MinTime || latest > MaxTime {
		for i, t := range times {
			if err := t.Validate(); err != nil {
				return fmt.Errorf("%w (event %d)", err, i)
			}
		}
	}
	for i := 1; i < len(marks); i++ {
		if marks[i] < marks[i-1] {
			return fmt.Errorf("window: mark %d goes back from %v to %v", i, marks[i-1], marks[i])
		}
	}
	return nil
}

// addChunk adds as many of the leading events as the engine takes in one step,
// and returns how many.
func (k *Keyed[K, In, Out]) addChunk(keys []K, rest *events[In]) int {
	chunk, horizon := &k.chunk, k.engine.horizon()
	*chunk = *rest
	run := leadingRun(keys[:min(len(keys), k.reach)])
	if run >= minRun {
		chunk.limit(run)
	} else {
		chunk.limit(min(keytable.MaxBatch, k.reach))
	}
	offered := len(chunk.values)
	after := chunk.mark(len(chunk.values) - 1)
	if k.follows {
		after = k.follow(chunk, horizon)
	} else if marks := chunk.marks; after >= horizon && horizon != never {
		n, _ := slices.BinarySearch(marks, horizon)
		chunk.limit(n)
		after = marks[n]
	}
	n := len(chunk.values)
	k.accepted += uint64(n)
	if k.reach = min(2*k.reach, maxRun); n < offered {
		k.reach = min(2*n+minRun, maxRun)
	}
	if run >= n {
		k.engine.addRun(keys[0], chunk)
	} else {
		k.engine.addMixed(keys[:n], chunk)
	}
	*chunk = events[In]{}
	k.Advance(after)
	k.deliver()
	return n
}

// follow marks each event with the watermark that those before it leave, cuts
// the chunk where that reaches the horizon, and returns the watermark after it.
func (k *Keyed[K, In, Out]) follow(chunk *events[In], horizon Time) Time {
	marks, mark, lag := k.marks[:len(chunk.values)], k.watermark, k.options.Watermark.lag
	if horizon != never { // then marks matter only once they reach it
		_, newest := kernel.Bounds(chunk.times)
		if after := max(newest.Add(-lag), chunk.mark(len(marks)-1)); after < horizon {
			return after
		}
	}
	for i := range marks {
		if mark = max(mark, chunk.mark(i)); mark >= horizon && i > 0 {
			marks = marks[:i]
			break
		}
		marks[i], mark = mark, max(mark, chunk.time(i).Add(-lag))
	}
	chunk.marks = marks
	chunk.limit(len(marks))
	return mark
}

// leadingRun returns how many times the first key stands at the start.
func leadingRun[K comparable](keys []K) int {
	const block = 64
	n, size := 1, int(unsafe.Sizeof(keys[0]))
	if size == 0 {
		return len(keys)
	}
	// Keys with the same bytes are equal, and bytes compare a vector at a time.
	raw := unsafe.Slice((*byte)(unsafe.Pointer(&keys[0])), len(keys)*size)
	for n+block <= len(keys) && bytes.Equal(raw[(n-1)*size:][:block*size], raw[n*size:][:block*size]) {
		n += block
	}
	for n < len(keys) && keys[n] == keys[0] {
		n++
	}
	return n
}
