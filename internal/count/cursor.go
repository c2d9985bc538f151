package count

import (
	"github.com/sash/sash/internal/fold"
	"github.com/sash/sash/internal/raw"
)

// leastLentWindow is the size below which a cursor is used up too soon to pay for lending it.
const leastLentWindow = 8

// Adder returns the function of [fold.Adders] that suits the windows, or nil if the
// aggregator has none. Lend and TakeBack are only for windows that have one.
func (w *Windows) Adder() raw.Pointer {
	bulk := w.parts[0].Bulk
	switch {
	case w.ops.Parts != nil || bulk == nil || bulk.Adders == nil:
		return nil
	case w.eachIsPane() && w.Size < leastLentWindow:
		return nil
	case w.eachIsPane():
		return bulk.Adders.Slide
	default:
		return bulk.Adders.Fill
	}
}

// eachIsPane reports whether each value is a pane of a sliding window.
func (w *Windows) eachIsPane() bool { return w.Slide == 1 && w.Size > 1 }

// Lend sets a cursor that is not lent to what the key's next values will touch.
func (w *Windows) Lend(state raw.Pointer, c *fold.Cursor) {
	if !w.eachIsPane() {
		c.Rest = *(*uint64)(state)
		c.End = int(w.position.Of(state).left) - 1 // the value that fills the pane goes the long way
		return
	}
	s := w.parts[0].history.(*stacked)
	if w.parts[0].finish == nil || s.stacks.IsFull(s.stacksOf(state)) { // until then, sizes differ
		c.Size = float64(w.Size)
		s.stacks.Lend(s.stacksOf(state), c)
	}
}

// TakeBack puts into the key's state the values that have gone through a cursor, if
// it is lent, and leaves it with no room.
func (w *Windows) TakeBack(state raw.Pointer, c *fold.Cursor) {
	switch at := w.position.Of(state); {
	case c.At == 0:
	case w.eachIsPane():
		s := w.parts[0].history.(*stacked)
		s.stacks.TakeBack(s.stacksOf(state), c)
		at.end += int64(c.At)
	default:
		*(*uint64)(state) = c.Rest
		at.left -= uint32(c.At)
	}
	c.At = 0
	c.End = 0
}
