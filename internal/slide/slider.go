// Package slide keeps the panes of sliding windows, and merges them into results.
// Count windows and time windows both use it.
//
// There are three ways to slide, and an aggregator's accumulator decides which:
//
//   - [Running], one running accumulator, if a pane can be retracted from it.
//   - [Stacks], two stacks, if it is flat. Count windows drive it directly, and time
//     windows through a [Slider] around it.
//   - [Tree], a shallow tree, for any other.
//
// None of them subtracts a pane out unless the aggregator says how.
package slide

import (
	"github.com/sash/sash/internal/raw"
	"github.com/sash/sash/internal/timeline"
)

// A Slider holds the panes of one window for each of many keys. Each key has a state,
// which the caller stores and may move. A pane is known by its start: a time, or a
// position in the key's events. Panes are slots of the slider's accum.Store.
type Slider interface {
	// State returns the type of a key's state.
	State() *raw.Type
	// Init makes a state that is not in use an empty one.
	Init(state raw.Pointer)
	// Release drops all that a state holds, and ends its use.
	Release(state raw.Pointer)

	// Push takes the values of a pane, and leaves it empty. They come after those of
	// any pane with the same start. Panes are cheapest in order, but need not be.
	Push(state raw.Pointer, start int64, pane raw.Pointer)
	// Result sets out to the result of all panes, followed by the one at newest unless
	// that is nil. There is at least one value among them.
	Result(out, state, newest raw.Pointer)
	// DropBefore drops the panes that start before start, and returns Oldest.
	DropBefore(state raw.Pointer, start int64) (oldest int64)
	// Oldest returns the start of the first pane, or timeline.None.
	Oldest(state raw.Pointer) int64

	// AppendPanes appends the panes in order. They are good until the state changes.
	AppendPanes(dst []timeline.Entry, state raw.Pointer) []timeline.Entry
	// Relocate lets what a state holds move to where its slabs want it.
	Relocate(state raw.Pointer)
}

// A CountSlider is a Slider that can restore a count window, whose snapshot may hold
// suffixes in place of its first panes.
type CountSlider interface {
	Slider
	// PushSuffix is Push for an accumulator of all the values from start up to end.
	// Suffixes come in order, before any pane, and all have the same end.
	PushSuffix(state raw.Pointer, start, end int64, suffix raw.Pointer)
	// SuffixEnd returns a position before which AppendPanes gives such suffixes.
	SuffixEnd(state raw.Pointer) int64
}
