package engine

import (
	"github.com/sash/sash/internal/count"
	"github.com/sash/sash/internal/grid"
	"github.com/sash/sash/internal/raw"
)

// countWindows is the kind for tumbling and sliding count windows. Package count
// computes them. What is left to do here is keys, and their idle timeout.
type countWindows struct {
	byDeadline
	windows *count.Windows
	state   *raw.Type // that of the windows and, under an idle timeout, the deadline

	idleTimeout int64 // 0 for none
	// deadline is when the key times out, or minTime before its first event.
	deadline raw.Field[int64]
}

func newCountWindows(e *Engine) *countWindows {
	k := &countWindows{byDeadline: byDeadline{e}, idleTimeout: int64(e.config.IdleTimeout)}
	k.windows = count.New(count.NewShape(e.config.Spec.Count()), e.ops, e.group)
	k.state = k.windows.State
	if k.idleTimeout > 0 {
		state, offsets := raw.Struct(k.state, raw.TypeFor[int64]())
		k.state, k.deadline = state, raw.Field[int64](offsets[1])
	}
	return k
}

func (k *countWindows) stateType() *raw.Type     { return k.state }
func (k *countWindows) relocate(row raw.Pointer) { k.windows.Relocate(row) }

func (k *countWindows) addOne(row, key raw.Pointer, t int64, value raw.Pointer) {
	if row == nil || k.idleTimeout > 0 {
		k.addRun(row, key, k.e.batchOfOne(t, value))
	} else if k.windows.AddOne(row, value) {
		k.closePane(row)
	}
}

// closePane ends a key's full pane, and emits the window that ends with it, if any does.
func (k *countWindows) closePane(row raw.Pointer) {
	e := k.e
	result := e.nextResult()
	if end := k.windows.ClosePane(e.valueOf(result), row); end != 0 {
		e.emit(result, e.keys.Key(row), max(0, end-int64(k.windows.Size)), end, false)
	}
}

func (k *countWindows) addRun(row, key raw.Pointer, batch *events) {
	if row == nil {
		row = k.admit(key, batch, 0)
	}
	if row == nil {
		k.e.turnAway(&k.e.overCap, key, batch, 0, batch.len())
		return
	}
	added := 0
	for i := 0; k.idleTimeout > 0 && i < batch.len(); i++ {
		if k.putOffDeadline(row, batch, i) {
			k.add(row, batch.values.Cut(added, i))
			k.restart(row)
			added = i
		}
	}
	k.add(row, batch.values.From(added))
}

// add adds one key's values, and emits the windows that they complete.
func (k *countWindows) add(row raw.Pointer, values raw.Slice) {
	e, w := k.e, k.windows
	n := w.Firings(row, values.Len)
	if n == 0 {
		w.Add(raw.Slice{}, row, values)
		return
	}
	results, end := e.nextResults(n), w.NextEnd(row)
	w.Add(results.Field(e.value), row, values)
	for i := range n {
		e.emit(results.At(i), e.keys.Key(row), max(0, end-int64(w.Size)), end, false)
		end += int64(w.Slide)
	}
}

func (k *countWindows) addMixed(batch *events) {
	e, rows := k.e, k.e.rows[:batch.len()]
	foundAll := e.keys.FindAll(rows, batch.keys)
	added := 0
	for i := 0; i < len(rows) && (!foundAll || k.idleTimeout > 0); i++ {
		key := batch.keys.At(i)
		if rows[i] == nil {
			rows[i] = e.keys.FindAgain(key, i) // an earlier event of this batch may have brought the key
		}
		if rows[i] == nil {
			rows[i] = k.admit(key, batch, i)
		}
		if rows[i] == nil {
			k.scatter(rows[added:i], batch.values.Cut(added, i))
			e.turnAway(&e.overCap, key, batch, i, i+1)
			added = i + 1
		} else if k.idleTimeout > 0 && k.putOffDeadline(rows[i], batch, i) {
			k.scatter(rows[added:i], batch.values.Cut(added, i))
			k.restart(rows[i])
			added = i
		}
	}
	k.scatter(rows[added:], batch.values.From(added))
}

// scatter adds values[i] to rows[i], in order.
func (k *countWindows) scatter(rows []raw.Pointer, values raw.Slice) {
	if k.windows.Slide == 1 { // each value fills a pane
		for i, row := range rows {
			k.windows.AddOne(row, values.At(i))
			k.closePane(row)
		}
		return
	}
	for i := 0; i < len(rows); {
		n, isFull := k.windows.Scatter(rows[i:], values.From(i))
		i += n
		if isFull {
			k.closePane(rows[i-1])
		}
	}
}

// admit returns the row of a new key, whose first event is event i. It returns nil if
// the cap leaves no room.
func (k *countWindows) admit(key raw.Pointer, batch *events, i int) raw.Pointer {
	row, id := k.e.admit(key)
	if row == nil {
		return nil
	}
	k.windows.Init(row)
	if k.idleTimeout > 0 {
		*k.deadline.Of(row) = minTime
		k.schedule(id, k.deadlineAfter(batch, i))
	}
	return row
}

// deadlineAfter returns when a key times out whose last event is event i. An event
// behind the watermark counts as of the watermark.
func (k *countWindows) deadlineAfter(batch *events, i int) int64 {
	return min(max(batch.time(i), batch.watermark(i), k.e.watermark), grid.MaxStamp) + k.idleTimeout
}

// putOffDeadline moves a key's deadline for event i, and reports whether the key had
// timed out before that.
func (k *countWindows) putOffDeadline(row raw.Pointer, batch *events, i int) (timedOut bool) {
	deadline := k.deadline.Of(row)
	timedOut = *deadline != minTime && *deadline <= max(k.e.watermark, batch.watermark(i))
	*deadline = max(*deadline, k.deadlineAfter(batch, i))
	return timedOut
}

// flush emits the key's next window, if any event came since the last, and releases
// its state.
func (k *countWindows) flush(row raw.Pointer) {
	if e := k.e; k.windows.HasUnfired(row) {
		result := e.nextResult()
		start, end := k.windows.Current(e.valueOf(result), row)
		e.emit(result, e.keys.Key(row), start, end, true)
	}
	k.windows.Release(row)
}

func (k *countWindows) restart(row raw.Pointer) {
	k.flush(row)
	k.windows.Init(row)
}

func (k *countWindows) fireNext() (more bool) {
	id, at, ok := k.nextTimer()
	if !ok {
		return false
	}
	row := k.e.keys.At(id)
	if *k.deadline.Of(row) > at {
		k.setTimer(id, row)
		return true
	}
	k.flush(row)
	k.e.remove(id)
	return true
}

func (k *countWindows) setTimer(id uint32, row raw.Pointer) {
	if k.idleTimeout > 0 {
		k.schedule(id, *k.deadline.Of(row))
	}
}

func (k *countWindows) current(result, row raw.Pointer) (start, end int64, ok bool) {
	start, end = k.windows.Current(result, row)
	return start, end, start < end
}

func (k *countWindows) delete(row raw.Pointer) {
	k.flush(row)
	k.e.remove(k.e.keys.ID(row))
}

func (k *countWindows) close() {
	for id := k.e.keys.Next(0); id != 0; id = k.e.keys.Next(id) {
		k.flush(k.e.keys.At(id))
		k.e.remove(id)
		k.e.deliverIfFull()
	}
}
