package pane

import "github.com/sash/sash/internal/snapshot"

// positions is the Lane that counts events. A window's bounds say how many it has,
// so it needs no ring.
type positions[In any] struct {
	geometry // of a window one slide long
	size     int64
}

// NewPositions returns the Lane whose result is the number of a window's events.
func NewPositions[In any](shape Shape) Lane[In, int64] {
	return &positions[In]{newGeometry(Shape{shape.Slide, shape.Slide}), int64(shape.Size)}
}

func (p *positions[In]) Start(c *Cell[uint64]) { start(&p.geometry, c) }

func (p *positions[In]) Run(dst []int64, c *Cell[uint64], values []In) []int64 {
	end, seen, slide, size := c.End, c.Seen()+int64(len(values)), int64(p.Slide), p.size
	for ; end <= seen; end += slide {
		dst = append(dst, min(end, size))
	}
	c.End, c.Left = end, uint32(end-seen)
	return dst
}

func (p *positions[In]) Scatter(dst []Firing[int64], cells []*Cell[uint64], _ []In) []Firing[int64] {
	for i, c := range cells {
		if c.Left--; c.Left == 0 {
			dst = append(dst, Firing[int64]{i, c.End, min(c.End, p.size)})
			nextPane(&p.geometry, c)
		}
	}
	return dst
}

//go:noinline
func (p *positions[In]) Adder(c *Cell[uint64]) func(*Tip, In) (int64, bool) {
	return func(*Tip, In) (int64, bool) {
		if c.Left--; c.Left > 0 {
			return 0, false
		}
		events := min(c.End, p.size)
		return events, nextPane(&p.geometry, c)
	}
}

func (p *positions[In]) Next(c *Cell[uint64]) int64 { return c.Seen() - max(0, c.End-p.size) }

func (p *positions[In]) Save(w *snapshot.Writer, c *Cell[uint64]) { w.Uint(uint64(c.Seen())) }

func (p *positions[In]) Load(r *snapshot.Reader, c *Cell[uint64]) { seek(&p.geometry, c, readSeen(r)) }

func (p *positions[In]) Layout() (string, error)    { return "position", nil }
func (p *positions[In]) Reserve() error             { return nil }
func (p *positions[In]) Free(*Cell[uint64])         {}
func (p *positions[In]) Settle(*Cell[uint64], *Tip) {}
