package engine

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/sash/sash/internal/grid"
	"github.com/sash/sash/internal/kernel"
	"github.com/sash/sash/internal/keytable"
	"github.com/sash/sash/internal/raw"
)

const (
	// A key that repeats minRun times is looked up once, and its values go to the
	// aggregator together.
	minRun = 8
	// maxRun bounds the results that wait to be delivered.
	maxRun = 1024
)

// scratch is where events are staged for a kind, since a local would escape to the heap.
type scratch struct {
	step       events
	one        events
	oneTime    [1]int64
	watermarks []int64
	rows       [keytable.MaxBatch]raw.Pointer
}

// Add adds one event. An event that is late or over the cap is no error.
func (e *Engine) Add(key raw.Pointer, t int64, value raw.Pointer) error {
	if e.isBroken() {
		return errBroken
	}
	if e.watermark >= e.due {
		key = e.outlastEmit(e.config.Keys.Type, key)
		value = e.outlastEmit(e.ops.In, value)
		e.fireDue()
	}
	if e.closed {
		return ErrClosed
	}
	if err := e.checkKey(key); err != nil {
		return err
	}
	if e.timed && (t < grid.MinStamp || t > grid.MaxStamp) {
		return grid.RangeError(t)
	}
	row := e.keys.Find(key)
	e.accepted++
	e.working++
	e.kind.addOne(row, key, t, value)
	e.working--
	if e.hasLag {
		e.watermark = max(e.watermark, t-int64(e.config.Lag))
	}
	e.catchUp()
	e.deliver()
	e.manageMemory()
	return nil
}

// batchOfOne returns one event as a batch without keys. It is good until the next call.
func (e *Engine) batchOfOne(t int64, value raw.Pointer) *events {
	e.oneTime[0] = t
	e.one.times = e.oneTime[:]
	e.one.values = e.ops.In.One(value)
	return &e.one
}

// AddBatch adds events in order, as Add would, or refuses them all. It stops early only
// if emit closes the engine. It keeps none of its arguments.
//
// There is a time for each event, one for all, or none if the windows need none.
// Watermarks is empty, or has the time that the watermark moves to before each event.
// It is for an engine that sees only part of a stream, whose watermark moves between
// the events that it sees.
func (e *Engine) AddBatch(keys, values raw.Slice, times, watermarks []int64) error {
	batch := events{keys, values, times, watermarks}
	newest, err := e.check(&batch)
	if err != nil {
		return err
	}
	if !e.timed {
		batch.times, batch.watermarks = nil, nil
	}
	// A stretch is the events that a kind can take before a window has to fire.
	stretchEnd, watermarkAfter := 0, int64(minTime)
	for i := 0; i < batch.len(); {
		e.moveTo(batch.watermark(i))
		if e.closed { // by emit
			return fmt.Errorf("%w with %d events of the batch to go", ErrClosed, batch.len()-i)
		}
		if i == stretchEnd {
			stretchEnd, watermarkAfter = e.nextStretch(&batch, i, newest)
		}
		if i < stretchEnd {
			i = e.addStep(&batch, i, stretchEnd)
		}
		if i == stretchEnd {
			e.moveTo(watermarkAfter)
		}
		e.deliver()
	}
	e.manageMemory()
	return nil
}

// check returns what is wrong with a batch, or else its newest time if events need times.
func (e *Engine) check(batch *events) (newest int64, err error) {
	n, times, watermarks := batch.keys.Len, batch.times, batch.watermarks
	switch {
	case e.isBroken():
		return 0, errBroken
	case e.closed:
		return 0, ErrClosed
	case batch.values.Len != n:
		return 0, fmt.Errorf("window: got %d values for %d keys", batch.values.Len, n)
	case len(times) != n && len(times) != 1 && (e.timed || len(times) != 0):
		return 0, fmt.Errorf("window: got %d times for %d keys, want one each or one for all", len(times), n)
	case len(watermarks) != n && len(watermarks) != 0:
		return 0, fmt.Errorf("window: got %d watermarks for %d keys", len(watermarks), n)
	}
	if check := e.config.Keys.Check; check != nil {
		if i, err := check(batch.keys); err != nil {
			return 0, fmt.Errorf("window: event %d: %w", i, err)
		}
	}
	if !e.timed || len(times) == 0 {
		return 0, nil
	}
	oldest, newest := kernel.Bounds(times)
	if oldest < grid.MinStamp || newest > grid.MaxStamp {
		i := firstOutside(times, grid.MinStamp, grid.MaxStamp+1)
		return 0, fmt.Errorf("%w (event %d)", grid.RangeError(times[i]), i)
	}
	for i := 1; i < len(watermarks); i++ {
		if from, to := watermarks[i-1], watermarks[i]; to < from {
			return 0, fmt.Errorf("window: watermark %d goes back from %s to %s", i, grid.Format(from), grid.Format(to))
		}
	}
	return newest, nil
}

// nextStretch returns the end of the events from i on that meet a watermark before the
// kind's steadyUntil, and the watermark to move to after them. There may be no such
// event. Then that watermark reaches the limit, so the next stretch has a later one.
func (e *Engine) nextStretch(batch *events, i int, newest int64) (end int, watermark int64) {
	limit, lag := e.kind.steadyUntil(), int64(e.config.Lag)
	end, watermark = batch.len(), batch.watermark(batch.len()-1)
	if watermark >= limit && limit != maxTime {
		end, _ = slices.BinarySearch(batch.watermarks, limit)
		watermark = batch.watermarks[end]
	}
	if !e.hasLag {
		return end, watermark
	}
	if newest-lag < limit { // no event takes the watermark to the limit
		if end == batch.len() {
			watermark = max(watermark, newest-lag)
		}
		return end, watermark
	}
	first := i // the first event that does
	if len(batch.times) > 1 {
		first += firstOutside(batch.times[i:end], grid.MinStamp, limit+lag)
	}
	if first == end {
		return end, watermark
	}
	// That event is in none of the windows that it ends, so it may as well come after
	// them, which spares its key a pending pane. Under a cap it could take their room.
	watermark = max(batch.watermark(first), batch.time(first)-lag)
	if e.config.MaxKeys != 0 {
		return first + 1, watermark
	}
	return first, watermark
}

// addStep adds as many of the events from i up to end as a kind takes in one call, and
// returns the index after them.
func (e *Engine) addStep(batch *events, i, end int) int {
	if e.mayFreeRoomLate() {
		// That must not turn an event away, so a step has no more events than there is room for.
		end = i + min(end-i, max(1, e.roomUnderCap()))
	}
	n := e.leadingRun(batch.keys.Cut(i, min(end, i+maxRun)))
	isMixed := n < min(minRun, end-i)
	if isMixed {
		n = min(end-i, keytable.MaxBatch)
	}
	step := &e.step
	step.cut(batch, i, i+n)
	watermarkAfter := step.watermark(n - 1)
	if e.hasLag && e.kind.steadyUntil() == maxTime {
		watermarkAfter = e.followLag(step)
	}
	e.accepted += uint64(n)
	e.working++
	if isMixed {
		e.kind.addMixed(step)
	} else {
		key := step.keys.Data
		e.kind.addRun(e.keys.Find(key), key, step)
	}
	e.working--
	*step = events{}
	e.moveTo(watermarkAfter)
	return i + n
}

// followLag gives each event the watermark that those before it leave, and returns
// the watermark after them all.
func (e *Engine) followLag(step *events) int64 {
	if e.watermarks == nil {
		e.watermarks = make([]int64, maxRun)
	}
	watermarks := e.watermarks[:step.len()]
	watermark, lag := e.watermark, int64(e.config.Lag)
	if len(step.watermarks) == 0 && len(step.times) == len(watermarks) { // the usual case, without branches
		for i, t := range step.times {
			watermarks[i] = watermark
			watermark = max(watermark, t-lag)
		}
	} else {
		for i := range watermarks {
			watermarks[i] = max(watermark, step.watermark(i))
			watermark = max(watermarks[i], step.time(i)-lag)
		}
	}
	step.watermarks = watermarks
	return watermark
}

// leadingRun returns how many times the first key stands at the start.
func (e *Engine) leadingRun(keys raw.Slice) int {
	if keys.Stride == 0 { // the type has only one value
		return keys.Len
	}
	// Keys with the same bytes are equal, and bytes compare a vector at a time.
	n := 1
	for _, block := range [...]int{64, 8} {
		for n+block <= keys.Len && bytes.Equal(keys.Cut(n-1, n-1+block).Bytes(), keys.Cut(n, n+block).Bytes()) {
			n += block
		}
	}
	for n < keys.Len && e.config.Keys.Equal(keys.Data, keys.At(n)) {
		n++
	}
	return n
}
