// Package pane computes count windows: it folds events into panes and slides
// over the panes. One Counter serves any number of keys, each with a Cell.
package pane

// Shape is a count window's size and slide, with 1 ≤ Slide ≤ Size.
type Shape struct{ Size, Slide int }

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
}
