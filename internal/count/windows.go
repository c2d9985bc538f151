// Package count computes count windows: it folds each key's events into panes, and
// has package slide merge those into results.
package count

import (
	"fmt"

	"github.com/sash/sash/internal/fold"
	"github.com/sash/sash/internal/raw"
	"github.com/sash/sash/internal/slab"
	"github.com/sash/sash/ring"
)

// Windows computes the count windows of any number of keys, for one goroutine. Each
// key has a state, which the caller stores and may move.
type Windows struct {
	Shape
	State *raw.Type // the state of each part, and then the position

	ops      *fold.Ops
	parts    []part
	position raw.Field[position]
	// addToParts adds values to the open pane of each part.
	addToParts func(state raw.Pointer, values raw.Slice)
	valueSize  uintptr
	states     []raw.Pointer // scratch, for Scatter
	// storesValues says that snapshots hold values, if a part keeps them. After loadedPanes
	// they cannot, since no part has the values of those.
	storesValues, loadedPanes bool
}

// part is one of the aggregators that the windows compute side by side.
type part struct {
	fold.Part
	history history
	add     func(state raw.Pointer, values raw.Slice) // its history's adder
	slides  wholeSlides                               // nil unless the history has that shortcut
	state   uintptr                                   // its offset in the whole state
	// finish is nil unless the aggregator is in its uncounted form.
	finish func(results raw.Slice, sizes fold.Sizes)
}

func (p *part) stateIn(whole raw.Pointer) raw.Pointer { return raw.Offset(whole, p.state) }

// Parts returns the aggregators that a window of this shape keeps apart, each in the
// form that it keeps.
func (s *Shape) Parts(ops *fold.Ops) []fold.Part {
	var parts []fold.Part
	for _, p := range s.split(ops) {
		parts = append(parts, uncounted(p))
	}
	return parts
}

// split lets each part of an aggregator slide in its own way.
func (s *Shape) split(ops *fold.Ops) []fold.Part {
	if s.PerWindow > 1 && ops.Merge != nil {
		return ops.Split()
	}
	return []fold.Part{{Ops: ops}}
}

func uncounted(p fold.Part) fold.Part {
	if p.Uncounted != nil {
		p.AccOffset += p.Uncounted.AccOffset
		p.Ops = p.Uncounted.Ops
	}
	return p
}

// New returns the windows of an aggregator.
func New(shape Shape, ops *fold.Ops, group *slab.Group) *Windows {
	w := &Windows{Shape: shape, ops: ops, valueSize: ops.In.Size}
	w.storesValues = shape.prefersValues(ops)
	var fields []*raw.Type
	for _, counted := range shape.split(ops) {
		p := part{Part: uncounted(counted)}
		if counted.Uncounted != nil {
			p.finish = counted.Uncounted.Finish
		}
		p.history = newHistory(&w.Shape, p.Ops, w.storesValues, group)
		p.add = p.history.adder()
		p.slides, _ = p.history.(wholeSlides)
		w.parts = append(w.parts, p)
		fields = append(fields, p.history.stateType())
	}
	state, offsets := raw.Struct(append(fields, raw.TypeFor[position]())...)
	for i := range w.parts {
		w.parts[i].state = offsets[i]
	}
	w.State = state
	w.position = raw.Field[position](offsets[len(w.parts)])
	w.addToParts = w.parts[0].add // the first field is at the state's own address
	if len(w.parts) > 1 {
		w.addToParts = w.addToEachPart
	}
	return w
}

func (w *Windows) addToEachPart(state raw.Pointer, values raw.Slice) {
	for i := range w.parts {
		w.parts[i].add(w.parts[i].stateIn(state), values)
	}
}

// Reserve allocates the rings that one key will need. It refuses more than
// ring.MaxBytes.
func (w *Windows) Reserve() error {
	var need uint64
	for _, p := range w.parts {
		need += p.history.ringBytes()
	}
	if need > ring.MaxBytes {
		return fmt.Errorf("its ring needs %d bytes, above the limit of %d", need, uint64(ring.MaxBytes))
	}
	for _, p := range w.parts {
		p.history.reserve()
	}
	return nil
}

// Init readies a state that is not in use for a key's first event.
func (w *Windows) Init(state raw.Pointer) {
	*w.position.Of(state) = position{end: int64(w.Head), left: uint32(w.Head), inHead: w.Tail > 0} // positionAt(0), without its division
	for i := range w.parts {
		w.parts[i].history.init(w.parts[i].stateIn(state))
	}
}

// Release drops all that a state holds, and ends its use.
func (w *Windows) Release(state raw.Pointer) {
	for i := range w.parts {
		w.parts[i].history.release(w.parts[i].stateIn(state))
	}
}

// Relocate lets what a state holds move to where its slabs want it.
func (w *Windows) Relocate(state raw.Pointer) {
	for i := range w.parts {
		w.parts[i].history.relocate(w.parts[i].stateIn(state))
	}
}

// Seen returns the number of events that a key has had.
func (w *Windows) Seen(state raw.Pointer) int64 { return w.position.Of(state).seen() }

// NextEnd returns the end of a key's next window due.
func (w *Windows) NextEnd(state raw.Pointer) int64 { return w.nextEnd(w.position.Of(state)) }

// HasUnfired reports whether any event has come since the key's last result.
func (w *Windows) HasUnfired(state raw.Pointer) bool { return !w.startsSlide(w.position.Of(state)) }

// Current sets out to the result of the next window due, as far as it has filled, and
// returns its bounds. It leaves out alone if they are equal.
func (w *Windows) Current(out, state raw.Pointer) (start, end int64) {
	end = w.Seen(state)
	start = w.NextStart(end)
	if start == end {
		return start, end
	}
	for i := range w.parts {
		p := &w.parts[i]
		result := raw.Offset(out, p.OutOffset)
		p.history.current(result, p.stateIn(state), w.ClosedPanes(end))
		if p.finish != nil {
			p.finish(raw.Slice{Data: result, Len: 1}, fold.Sizes{First: end - start, Limit: end - start})
		}
	}
	return start, end
}
