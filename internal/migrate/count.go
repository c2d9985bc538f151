// Package migrate turns stored state of version 1 into version 2. Nothing else in the
// library knows how version 1 differs.
//
// It differs only in the state of a count window, which was a copy of its memory. The
// state of other windows, and every envelope around them, reads as it did.
package migrate

import (
	"slices"

	"github.com/sash/sash/internal/count"
	"github.com/sash/sash/internal/fold"
	"github.com/sash/sash/internal/raw"
	"github.com/sash/sash/internal/snapshot"
)

// Owner says what stored a count window, since the two cut their rings differently.
type Owner uint8

// The owners.
const (
	Keyed  Owner = iota // window.Keyed
	Single              // window.Count
)

// Count migrates the states of one count window. In version 1 a state is the key's
// number of events, and then one of these, as its layout says:
//
//   - Nothing, for Count, under the layout "position".
//   - Its last size values, oldest first, under the layout of a slice of them.
//   - The accumulator of its open pane, and its ring of closed panes.
//
// Sum, Min, Max and Mean mostly had one number for an accumulator.
type Count struct {
	shape count.Shape
	form  count.Form // of version 2
	ring  ringShape

	stored *raw.Type       // of a value or an accumulator; nil under "position"
	codec  *snapshot.Codec // of stored
	init   func(acc raw.Pointer)
	parts  []fold.Part // of version 2, with their offsets in a stored accumulator
}

// NewCount returns the migration of a layout of version 1, or nil if the aggregator
// cannot have stored that.
func NewCount(layout string, shape count.Shape, ops *fold.Ops, owner Owner) *Count {
	m := &Count{shape: shape, ring: newRingShape(shape.PerWindow, owner), parts: shape.Parts(ops)}
	whole, wholeErr := snapshot.NewCodec(ops.Acc.Go, "accumulator")
	panes, panesErr := shape.PanesForm(ops)
	values, valuesErr := count.ValuesForm(ops)
	only := m.parts[0]
	hasPanes := panesErr == nil && (ops.Merge != nil || shape.PerWindow == 1)
	isOneNumber := slices.Contains([]string{"int64", "uint64", "float64"}, layout)
	m.form = panes

	switch {
	case hasPanes && wholeErr == nil && layout == whole.Layout:
		m.stored, m.codec, m.init = ops.Acc, whole, ops.Init
	case hasPanes && layout == "position" && len(m.parts) == 1 && only.Acc.Size == 0:
	case hasPanes && isOneNumber && len(m.parts) == 1 && only.Bulk != nil && only.Bulk.Refold != nil:
		m.stored, m.codec, m.init = only.Acc, panes.Parts[0], only.Init
		m.parts[0].AccOffset = 0
	case valuesErr == nil && layout == "[]"+values.Values.Layout:
		m.stored, m.codec, m.form = ops.In, values.Values, values
	default:
		return nil
	}
	return m
}

// Layout returns the layout of the states that Next returns.
func (m *Count) Layout() string { return m.form.Layout }

// Next reads a state of version 1, and returns it as version 2.
func (m *Count) Next(r *snapshot.Reader) []byte {
	var w snapshot.Writer
	seen := count.ReadSeen(r)
	w.Uint(uint64(seen))
	switch {
	case m.form.Values != nil:
		m.copyValues(&w, r, seen)
	case m.stored != nil:
		m.copyPanes(&w, r, seen)
	}
	r.Fail(w.Err())
	return w.Buf
}

// copyValues copies those of the stored values that are in the next window due.
func (m *Count) copyValues(w *snapshot.Writer, r *snapshot.Reader, seen int64) {
	value := m.stored.New()
	for position := max(0, seen-int64(m.shape.Size)); position < seen && r.Err() == nil; position++ {
		m.stored.Clear(value)
		m.codec.Read(r, value)
		if position >= m.shape.NextStart(seen) {
			m.codec.Write(w, value)
		}
	}
}

func (m *Count) readAcc(r *snapshot.Reader) raw.Pointer {
	acc := m.stored.New()
	m.init(acc)
	m.codec.Read(r, acc)
	return acc
}

// copyPanes copies the panes of the next window due, part by part.
func (m *Count) copyPanes(w *snapshot.Writer, r *snapshot.Reader, seen int64) {
	open := m.readAcc(r)
	slots := m.ring.read(r, m.readAcc)
	closed := m.shape.ClosedPanes(seen)
	if closed > len(slots) {
		r.Damaged("the ring has %d of %d panes", len(slots), closed)
	}
	if r.Err() != nil {
		return
	}
	slots = slots[len(slots)-closed:]
	for i, part := range m.parts {
		if part.Acc.Size == 0 {
			continue
		}
		if m.shape.PerWindow > 1 {
			w.Len(joinSuffixes(slots, part))
		}
		for _, s := range slots {
			m.form.Parts[i].Write(w, part.Within(s.acc))
		}
		m.form.Parts[i].Write(w, part.Within(open))
	}
}

// joinSuffixes makes a part of each slot, up to the last that holds a suffix, a suffix
// that ends where that one does. It returns how many they are.
func joinSuffixes(slots []slot, part fold.Part) (suffixes int) {
	suffixes = len(slots)
	for suffixes > 0 && !slots[suffixes-1].holdsNext {
		suffixes--
	}
	if suffixes == 0 {
		return 0
	}
	suffixes++ // the last slot that a suffix holds is a suffix too, of itself alone
	var later raw.Pointer
	for i := suffixes - 1; i >= 0; i-- {
		acc := part.Within(slots[i].acc)
		if later != nil {
			part.Merge(acc, later)
		}
		if i > 0 && !slots[i-1].holdsNext {
			later = acc
		}
	}
	return suffixes
}
