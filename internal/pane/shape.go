package pane

import "github.com/sash/sash/internal/snapshot"

// Shape is a count window's size and slide, with 1 ≤ Slide ≤ Size.
type Shape struct{ Size, Slide int }

// geometry cuts a stream into panes at the starts and ends of windows. If the
// slide divides the size, each slide is a pane. Otherwise it is two: a head,
// and a tail with which a window starts.
type geometry struct {
	Shape
	head, tail int // their lengths; tail is 0 if a slide is one pane
	perSlide   int
	perWindow  int
}

func newGeometry(s Shape) geometry {
	g := geometry{Shape: s, tail: s.Size % s.Slide, perSlide: 1, perWindow: s.Size / s.Slide}
	if g.head = s.Slide - g.tail; g.tail > 0 {
		g.perSlide, g.perWindow = 2, 2*g.perWindow+1
	}
	return g
}

// eachFires reports whether each value is a pane of a sliding window.
func (g *geometry) eachFires() bool { return g.Slide == 1 && g.Size > 1 }

// inHead reports whether the pane that ends at end leaves its slide unfinished.
func (g *geometry) inHead(end int64) bool { return g.tail > 0 && end%int64(g.Slide) != 0 }

// startsSlide reports whether the cell's next event is the first of a slide.
func startsSlide[Acc any](g *geometry, c *Cell[Acc]) bool {
	return int(c.Left) == g.head && (g.tail == 0 || c.End%int64(g.Slide) != 0)
}

// nextPane moves c on from a full pane, and reports whether a window ended there.
func nextPane[Acc any](g *geometry, c *Cell[Acc]) (fires bool) {
	c.Left, fires = uint32(g.head), true
	if g.tail > 0 && c.End%int64(g.Slide) != 0 { // inHead, which generic code cannot inline
		c.Left, fires = uint32(g.tail), false
	}
	c.End += int64(c.Left)
	return fires
}

// seek puts c after seen events.
func seek[Acc any](g *geometry, c *Cell[Acc], seen int64) {
	if c.End = seen - seen%int64(g.Slide) + int64(g.head); seen >= c.End {
		c.End += int64(g.tail)
	}
	c.Left = uint32(c.End - seen)
}

func start[Acc any](g *geometry, c *Cell[Acc]) {
	c.End, c.Left, c.Ring = int64(g.head), uint32(g.head), 0
}

// readSeen reads the position that a key's stored state starts with.
func readSeen(r *snapshot.Reader) int64 {
	const limit = 1 << 62
	seen := r.Uint()
	if seen > limit {
		r.Damaged("a key has had %d events", seen)
		return 0
	}
	return int64(seen)
}
