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
	if k.Advance(k.watermark); k.closed { // called from emit, windows may still be due
		return ErrClosed
	}
	if err := k.hasher.Check(key); err != nil {
		return fmt.Errorf("window: %w", err)
	}
	if k.timed && (t < MinTime || t > MaxTime) {
		return t.rangeError()
	}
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
	newest, err := k.check(keys, times, marks, values)
	if err != nil || len(keys) == 0 {
		return err
	}
	if !k.timed {
		times, marks = nil, nil
	}
	all := events[In]{times: times, marks: marks, values: values}
	for i, end, after := 0, 0, dawn; i < len(keys); {
		if k.Advance(all.mark(i)); k.closed { // by emit
			return fmt.Errorf("%w with %d events of the batch to go", ErrClosed, len(keys)-i)
		}
		if i == end {
			end, after = k.stretch(&all, i, newest)
		}
		if i < end {
			i = k.addChunk(keys[:end], &all, i)
		}
		if i == end {
			k.Advance(after)
		}
		k.deliver()
	}
	return nil
}

// check returns the newest time, if events need times.
func (k *Keyed[K, In, Out]) check(keys []K, times, marks []Time, values []In) (newest Time, err error) {
	n := len(keys)
	switch {
	case k.closed:
		return 0, ErrClosed
	case len(values) != n:
		return 0, fmt.Errorf("window: got %d values for %d keys", len(values), n)
	case len(times) != n && len(times) != 1 && (k.timed || len(times) != 0):
		return 0, fmt.Errorf("window: got %d times for %d keys, want one each or one for all", len(times), n)
	case len(marks) != n && len(marks) != 0:
		return 0, fmt.Errorf("window: got %d marks for %d keys", len(marks), n)
	}
	if i, err := k.hasher.CheckAll(keys); err != nil {
		return 0, fmt.Errorf("window: event %d: %w", i, err)
	}
	if !k.timed || len(times) == 0 {
		return 0, nil
	}
	oldest, newest := kernel.Bounds(times)
	for i := 0; oldest < MinTime || newest > MaxTime; i++ {
		if err := times[i].Validate(); err != nil {
			return 0, fmt.Errorf("%w (event %d)", err, i)
		}
	}
	for i := 1; i < len(marks); i++ {
		if marks[i] < marks[i-1] {
			return 0, fmt.Errorf("window: mark %d goes back from %v to %v", i, marks[i-1], marks[i])
		}
	}
	return newest, nil
}

// stretch returns the end of the events from i on that meet a watermark before
// the engine's horizon, and the watermark that they leave.
func (k *Keyed[K, In, Out]) stretch(all *events[In], i int, newest Time) (end int, after Time) {
	horizon, lag := k.engine.horizon(), k.options.Watermark.lag
	end = len(all.values)
	if after = all.mark(end - 1); after >= horizon && horizon != never {
		end, _ = slices.BinarySearch(all.marks, horizon)
		after = all.marks[end]
	}
	switch {
	case !k.follows:
		return end, after
	case newest.Add(-lag) < horizon:
		if end == len(all.values) {
			after = max(after, newest.Add(-lag))
		}
	default:
		last := i
		if len(all.times) > 1 {
			last += firstOutside(all.times[i:end], MinTime, horizon.Add(lag))
		}
		if last == end {
			break
		}
		// The event that ends a window is in none that it ends, so it may as well come
		// after them and spare its key a pane. Under a cap it could take their room.
		if end, after = last, max(all.mark(last), all.time(last).Add(-lag)); k.options.MaxKeys != 0 {
			end++
		}
	}
	return end, after
}

// addChunk adds as many of the events from i on as the engine takes in one step,
// and returns the index after them.
func (k *Keyed[K, In, Out]) addChunk(keys []K, all *events[In], i int) int {
	n := leadingRun(keys[i:min(len(keys), i+maxRun)])
	mixed := n < min(minRun, len(keys)-i)
	if mixed {
		n = min(len(keys)-i, keytable.MaxBatch)
	}
	chunk := &k.chunk
	chunk.cut(all, i, i+n)
	after := chunk.mark(n - 1)
	if k.marks != nil {
		after = k.follow(chunk)
	}
	if k.accepted += uint64(n); mixed {
		k.engine.addMixed(keys[i:i+n], chunk)
	} else {
		k.engine.addRun(keys[i], chunk)
	}
	*chunk = events[In]{}
	k.Advance(after)
	return i + n
}

// follow marks each event with the watermark that those before it leave, and
// returns the watermark after them.
func (k *Keyed[K, In, Out]) follow(chunk *events[In]) Time {
	marks, mark, lag := k.marks[:len(chunk.values)], k.watermark, k.options.Watermark.lag
	if len(chunk.marks) == 0 && len(chunk.times) == len(marks) {
		for i, t := range chunk.times[:len(marks)] {
			marks[i], mark = mark, max(mark, t.Add(-lag))
		}
	} else {
		for i := range marks {
			mark = max(mark, chunk.mark(i))
			marks[i], mark = mark, max(mark, chunk.time(i).Add(-lag))
		}
	}
	chunk.marks = marks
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
