// Package pane computes count windows: it folds events into panes and slides
// over the panes. One Counter serves any number of keys, each with a Cell.
package pane

import (
	"github.com/sash/sash/internal/fold"
	"github.com/sash/sash/internal/snapshot"
)

// Cell is the part of a key's state that every event touches. It holds no
// pointer unless Acc does, and must not move while in use.
type Cell[Acc any] struct {
	Open Acc    // the pane that is filling
	End  int64  // the position at which that pane is full
	Left uint32 // the events until then, at least 1
	Ring uint32 // the Counter's handle on the key's earlier panes; 0 is none
}

// Seen returns the number of events that the key has had.
func (c *Cell[Acc]) Seen() int64 { return c.End - int64(c.Left) }

// Firing is a window that Counter.Scatter completed.
type Firing[Out any] struct {
	Index int   // of the event that completed it
	End   int64 // the key's position after that event
	Value Out
}

// A Counter advances the count windows of many keys. It belongs to one goroutine.
type Counter[In, Acc, Out any] interface {
	// Start readies a zero or freed cell for a key's first event.
	Start(c *Cell[Acc])
	// Run adds a run of one key's values, and appends each result to dst.
	Run(dst []Out, c *Cell[Acc], values []In) []Out
	// Scatter adds values[i] to cells[i], in order, and appends each result to dst.
	Scatter(dst []Firing[Out], cells []*Cell[Acc], values []In) []Firing[Out]
	// Next returns the next window due, as far as it has filled, and changes
	// nothing. That window must hold an event.
	Next(c *Cell[Acc]) Out
	// Free takes back the cell's ring and drops the pointers that it holds.
	Free(c *Cell[Acc])

	// Reserve allocates, ahead of the first Start, all that one key will need.
	// It refuses more than MaxReserve bytes.
	Reserve() error

	// Layout describes the state of a key, or says why it cannot be stored.
	// Save and Load need it to have succeeded.
	Layout() (string, error)
	Save(w *snapshot.Writer, c *Cell[Acc])
	// Load stands in for Start.
	Load(r *snapshot.Reader, c *Cell[Acc])
}

// New returns a Counter for any aggregator.
func New[In, Acc, Out any](shape Shape, ops *fold.Ops[In, Acc, Out]) Counter[In, Acc, Out] {
	if ops.Merger == nil && shape.Slide < shape.Size || keepsEvents(shape, ops) {
		return newReplayer(shape, ops)
	}
	return newMerger(shape, ops)
}

// keepsEvents reports whether a window's events are smaller than its panes. Each
// pane's slot holds a suffix of the window, so sets would take size² memory, and
// sketches kilobytes an event. The limits are part of the snapshot format.
func keepsEvents[In, Acc, Out any](shape Shape, ops *fold.Ops[In, Acc, Out]) bool {
	const fewPanes, manyPanes, shortSlide, tinySize = 4, 32, 256, 16
	panes, isCounts := shape.Size/shape.Slide, ops.Traits.Retracts && !fold.PointerFree[Acc]()
	overlapsMuch := panes > fewPanes && shape.Slide <= shortSlide || panes > 1 && shape.Size <= tinySize
	return ops.Traits.Unbounded && panes > manyPanes || isCounts && overlapsMuch
}

// LaneSource is a built-in aggregator that is one operator over numbers. Its
// Counter runs on vector kernels.
type LaneSource[In, Out any] interface {
	// Lane may return nil, for an aggregator that wraps one that has none.
	Lane(shape Shape) Lane[In, Out]
}

// LaneOf returns the aggregator's Lane, or nil.
func LaneOf[In, Acc, Out any](agg fold.Aggregator[In, Acc, Out], shape Shape) Lane[In, Out] {
	if source, ok := agg.(LaneSource[In, Out]); ok {
		return source.Lane(shape)
	}
	return nil
}

// Lane is a Counter whose accumulator is the bits of one number.
type Lane[In, Out any] interface {
	Counter[In, uint64, Out]
	Adder[In, uint64, Out]
}

// An Adder has a quick way to add one value to a cell.
type Adder[In, Acc, Out any] interface {
	// Adder returns Run for one value. It moves part of the cell's state to the tip.
	Adder(c *Cell[Acc]) func(*Tip, In) (Out, bool)
	// Settle moves that state back. It comes before any other use of the cell.
	Settle(c *Cell[Acc], tip *Tip)
}

// Tip is all that most single adds touch. Its owner embeds it, since each
// pointer on the way to it would cost a third of an add. The zero Tip is empty.
type Tip struct {
	folds   [2]uint64
	slots   []uint64
	at, end int
	lead    int
	start   int64 // the value of at when the tip was filled, less the slots of each lap since
}
