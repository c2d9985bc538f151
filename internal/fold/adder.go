package fold

import "github.com/sash/sash/internal/raw"

// Adders is the quickest way to add one number at a time to a count window: a single
// call, which works on a [Cursor] and touches nothing else.
//
// Each field is the address of a func(*Cursor, In) (result Out, fired bool), for the
// aggregator's In and Out or for types with the same bits. Each calls the cursor's
// Refill once the cursor is used up.
type Adders struct {
	// Fill merges the value into Rest, which is the open pane. It fires nothing.
	Fill raw.Pointer
	// Slide takes the value as a pane, as Bulk.Slide would, and returns the window.
	Slide raw.Pointer
}

// Cursor is the part of a count window that its next few values will touch. The
// window lends it out, and takes it back before it does anything else.
type Cursor struct {
	At, End    int         // the values added so far, and how many may be
	Rest, Back uint64      // the bits of two accumulators
	Old, Ring  raw.Pointer // End accumulators each, as for Bulk.Slide
	Size       float64     // the number of values in a window, for a mean

	// Refill is the address of a func(In) (Out, bool) that adds a value the long way, and
	// then lends the cursor out anew.
	Refill raw.Pointer
}

// Refill calls the cursor's Refill.
//
//go:noinline
func Refill[In, Out any](c *Cursor, value In) (Out, bool) { // inlined, it would slow the adders' usual path
	return (*(*func(In) (Out, bool))(c.Refill))(value)
}

// Wrap returns adders that are wrapped around a, or nil if a is. The wrappers must deal
// with a cursor that is used up themselves, since Refill takes their types.
func (a *Adders) Wrap(wrap func(adder raw.Pointer) raw.Pointer) *Adders {
	if a == nil {
		return nil
	}
	return &Adders{Fill: wrap(a.Fill), Slide: wrap(a.Slide)}
}
