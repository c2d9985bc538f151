package count

import (
	"strings"

	"github.com/sash/sash/internal/accum"
	"github.com/sash/sash/internal/fold"
	"github.com/sash/sash/internal/raw"
	"github.com/sash/sash/internal/snapshot"
	"github.com/sash/sash/internal/timeline"
)

// A key's stored state is its number of events, and then its next window due in one
// of two forms.
//
// As values, it is each value of that window, oldest first.
//
// As panes, it is the following for each part of the aggregator: a number n; an
// accumulator for each closed pane, oldest first; and one for the open pane. The first
// n are suffixes, each of which holds the values from the start of its pane to the end
// of the n-th. A tumbling window has only the open pane, and a part whose accumulator
// has no size has nothing.

// Form is one of the two forms of stored state, for one aggregator.
type Form struct {
	// Layout describes the form and its types.
	Layout string
	Values *snapshot.Codec   // nil if the form is panes
	Parts  []*snapshot.Codec // for the accumulator of each of Shape.Parts
}

// ValuesForm returns the form as values, or why values cannot be stored.
func ValuesForm(ops *fold.Ops) (Form, error) {
	codec, err := snapshot.NewCodec(ops.In.Go, "value")
	if err != nil {
		return Form{}, err
	}
	return Form{Layout: "values " + codec.Layout, Values: codec}, nil
}

// PanesForm returns the form as panes, or why accumulators cannot be stored.
func (s *Shape) PanesForm(ops *fold.Ops) (Form, error) {
	var form Form
	var layouts []string
	for _, p := range s.Parts(ops) {
		codec, err := snapshot.NewCodec(p.Acc.Go, "accumulator")
		if err != nil {
			return Form{}, err
		}
		form.Parts = append(form.Parts, codec)
		layouts = append(layouts, codec.Layout)
	}
	form.Layout = "panes " + strings.Join(layouts, ", ")
	return form, nil
}

// SavedForm returns the form in which the windows save their state, or why they cannot.
// That is panes, unless there are none or only the values would come back as they were.
func (w *Windows) SavedForm() (Form, error) {
	if !w.canLoadPanes() || w.storesValues && !w.loadedPanes && w.partWithValues() != nil {
		return ValuesForm(w.ops)
	}
	return w.PanesForm(w.ops)
}

// prefersValues reports whether values can be stored, while panes either cannot or are
// sets whose members would not come back equal.
func (s *Shape) prefersValues(ops *fold.Ops) bool {
	_, err := s.PanesForm(ops)
	for _, p := range s.Parts(ops) {
		if err == nil && p.Member != nil {
			_, err = snapshot.NewKeyCodec(p.Member.Go)
		}
	}
	if err == nil {
		return false
	}
	_, err = ValuesForm(ops)
	return err == nil
}

// FormOf returns the form with the given layout, if the windows can load it.
func (w *Windows) FormOf(layout string) (Form, bool) {
	if panes, err := w.PanesForm(w.ops); err == nil && panes.Layout == layout && w.canLoadPanes() {
		return panes, true
	}
	values, err := ValuesForm(w.ops)
	return values, err == nil && values.Layout == layout
}

// partWithValues returns a part that keeps the values of its windows, or nil.
func (w *Windows) partWithValues() *part {
	for i := range w.parts {
		if _, keepsValues := w.parts[i].history.(*keptEvents); keepsValues {
			return &w.parts[i]
		}
	}
	return nil
}

func (w *Windows) canLoadPanes() bool { return w.PerWindow == 1 || w.ops.Merge != nil }

// saver is what a history needs to save one part of a key's state.
type saver struct {
	w      *snapshot.Writer
	codec  *snapshot.Codec
	accs   *accum.Store
	seen   int64
	closed int // the closed panes of the next window due

	slots raw.List         // scratch
	panes []timeline.Entry // scratch
}

func (s *saver) startPanes(suffixes int) { s.w.Len(suffixes) }
func (s *saver) write(slot raw.Pointer)  { s.accs.Write(s.w, s.codec, slot) }

func (s *saver) scratch(slots int) raw.Slice {
	s.slots.Reset(s.accs.Slot)
	return s.slots.Extend(s.accs.Slot, slots)
}

// Saver returns a function that writes the state of a key in the SavedForm. Its
// scratch space goes with it.
func (w *Windows) Saver(to *snapshot.Writer, form Form) func(state raw.Pointer) {
	if form.Values != nil {
		p, values := w.partWithValues(), &saver{w: to, codec: form.Values}
		return func(state raw.Pointer) {
			to.Uint(uint64(w.Seen(state)))
			p.history.(*keptEvents).saveValues(values, p.stateIn(state))
		}
	}
	savers := make([]saver, len(w.parts))
	for i, p := range w.parts {
		savers[i] = saver{w: to, codec: form.Parts[i], accs: p.history.accumulators()}
	}
	return func(state raw.Pointer) {
		seen, closed := w.Seen(state), 0
		if w.PerWindow > 1 {
			closed = w.ClosedPanes(seen)
		}
		to.Uint(uint64(seen))
		for i := range w.parts {
			if p, s := &w.parts[i], &savers[i]; p.Acc.Size > 0 {
				s.seen, s.closed = seen, closed
				p.history.save(s, p.stateIn(state))
			}
		}
	}
}

// storedPane says what an accumulator of a snapshot holds.
type storedPane struct {
	form      paneForm
	start     int64
	suffixEnd int64
}

type paneForm uint8

const (
	asSuffix paneForm = iota
	asClosed
	asOpen
)

// ReadSeen reads the number of events with which a key's stored state starts.
func ReadSeen(r *snapshot.Reader) int64 {
	const limit = 1 << 62
	seen := r.Uint()
	if seen > limit {
		r.Damaged("a key has had %d events", seen)
		return 0
	}
	return int64(seen)
}

// Loader returns a function that reads the state of a key into one that has had no event.
func (w *Windows) Loader(form Form) func(r *snapshot.Reader, state raw.Pointer) {
	if form.Values != nil {
		value := w.ops.In.New()
		return func(r *snapshot.Reader, state raw.Pointer) { w.loadValues(r, form.Values, state, value) }
	}
	w.loadedPanes = true
	slots := make([]raw.Pointer, len(w.parts))
	for i, p := range w.parts {
		slots[i] = p.history.accumulators().NewSlot()
	}
	return func(r *snapshot.Reader, state raw.Pointer) {
		*w.position.Of(state) = w.positionAt(ReadSeen(r))
		for i := range w.parts {
			if p := &w.parts[i]; p.Acc.Size > 0 {
				w.loadPanes(r, form.Parts[i], p, state, slots[i])
			}
		}
	}
}

// ForgetLoad notes that no state holds anything from a snapshot any more.
func (w *Windows) ForgetLoad() { w.loadedPanes = false }

// loadValues adds the values of the next window due, as if they came again.
func (w *Windows) loadValues(r *snapshot.Reader, codec *snapshot.Codec, state, value raw.Pointer) {
	seen := ReadSeen(r)
	*w.position.Of(state) = w.positionAt(w.NextStart(seen))
	for w.Seen(state) < seen && r.Err() == nil {
		codec.Read(r, value)
		if r.Err() == nil {
			w.Add(raw.Slice{}, state, w.ops.In.One(value))
		}
		w.ops.In.Clear(value)
	}
}

// loadPanes reads one part of a key's state, through an empty slot.
func (w *Windows) loadPanes(r *snapshot.Reader, codec *snapshot.Codec, p *part, state, slot raw.Pointer) {
	seen := w.Seen(state)
	closed, suffixes := w.ClosedPanes(seen), 0
	if w.PerWindow > 1 {
		suffixes = r.Len()
	}
	if suffixes > closed {
		r.Damaged("a window of %d closed panes has %d suffixes", closed, suffixes)
	}
	first := w.panesBefore(w.NextStart(seen))
	for i := 0; i <= closed && r.Err() == nil; i++ {
		pane := storedPane{form: asClosed, start: w.paneStart(first + int64(i))}
		if i < suffixes {
			pane.form = asSuffix
			pane.suffixEnd = w.paneStart(first + int64(suffixes))
		} else if i == closed {
			pane.form = asOpen
		}
		p.history.accumulators().Read(r, codec, slot)
		if r.Err() == nil {
			p.history.load(p.stateIn(state), pane, slot)
		}
	}
}
