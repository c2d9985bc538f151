// Package grid says where the windows and panes of a duration window lie in time.
// Times are Unix nanoseconds.
package grid

import (
	"fmt"
	"math"
	"time"
)

// Events may be stamped from MinStamp to MaxStamp. The margin to the ends of int64
// is wider than MaxDuration, so no window's bounds overflow.
const (
	MinStamp    = -8_520_336_000 * int64(time.Second) // 1700-01-01
	MaxStamp    = 8_835_955_200 * int64(time.Second)  // 2250-01-01
	MaxDuration = 3660 * 24 * time.Hour
)

// Format returns t as RFC 3339 in UTC.
func Format(t int64) string { return time.Unix(0, t).UTC().Format(time.RFC3339Nano) }

// RangeError returns the error for a timestamp that is out of range.
func RangeError(t int64) error {
	text := Format(t)
	if t == math.MinInt64 || t == math.MaxInt64 { // these stand for any time that int64 cannot hold
		text = fmt.Sprint(t)
	}
	return fmt.Errorf("window: time %s is out of range: want %s to %s", text, Format(MinStamp), Format(MaxStamp))
}

// Grid is a tumbling or sliding duration window. Window n ends at Offset + n·Slide.
// The zero Grid stands for any other kind of window.
type Grid struct{ Size, Slide, Offset int64 }

// Spec is the part of a window.Spec that a Grid is made from.
type Spec interface {
	Duration() (size, slide time.Duration)
	Offset() time.Duration
}

// Of returns the grid of a spec.
func Of(spec Spec) Grid {
	size, slide := spec.Duration()
	if slide == 0 {
		return Grid{}
	}
	return Grid{int64(size), int64(slide), int64(spec.Offset())}
}

// End returns the end of a window.
func (g *Grid) End(window int64) int64 { return window*g.Slide + g.Offset }

// LastEndedBy returns the last window that ends at or before t.
func (g *Grid) LastEndedBy(t int64) (window int64) {
	// No window that holds an event ends outside these bounds, and inside them nothing overflows.
	since := min(max(t, MinStamp), MaxStamp+int64(MaxDuration)) - g.Offset
	window = since / g.Slide
	if since%g.Slide < 0 { // division rounds towards zero
		window--
	}
	return window
}

// NextWindow returns the first window that ends after t, and its end. Past the last
// window that can hold an event, the end is math.MaxInt64.
func (g *Grid) NextWindow(t int64) (window, end int64) {
	last := g.LastEndedBy(t)
	if g.End(last) > MaxStamp+g.Size-g.Slide {
		return last + 1, math.MaxInt64
	}
	return last + 1, g.End(last + 1)
}

// NextEnd returns the end of NextWindow.
func (g *Grid) NextEnd(t int64) int64 {
	_, end := g.NextWindow(t)
	return end
}

// Pane is the time between two neighbouring starts or ends of windows. All its events
// are in the same windows.
type Pane struct {
	Start, End              int64
	FirstWindow, LastWindow int64
}

// Holds reports whether t is in the pane.
func (p *Pane) Holds(t int64) bool { return p.Start <= t && t < p.End }

// PaneAt returns the pane of a timestamp.
func (g *Grid) PaneAt(t int64) Pane {
	first, last := g.LastEndedBy(t)+1, g.LastEndedBy(t+g.Size)
	nextEnd, lastStart := g.End(first), g.End(last)-g.Size
	return Pane{
		Start: max(nextEnd-g.Slide, lastStart), End: min(nextEnd, lastStart+g.Slide),
		FirstWindow: first, LastWindow: last,
	}
}
