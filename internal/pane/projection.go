package pane

import (
	"slices"

	"github.com/sash/sash/internal/snapshot"
)

// projection is a Lane over a part of each value.
type projection[In, Part, Out any] struct {
	lane  Lane[Part, Out]
	get   func(In) Part
	parts []Part // scratch
}

// Project returns lane for values from which get takes its input.
func Project[In, Part, Out any](get func(In) Part, lane Lane[Part, Out]) Lane[In, Out] {
	return &projection[In, Part, Out]{lane: lane, get: get}
}

func (p *projection[In, Part, Out]) project(values []In) []Part {
	p.parts = extend(p.parts[:0], len(values))
	parts, get := p.parts[:len(values)], p.get
	for i := range values {
		parts[i] = get(values[i])
	}
	return parts
}

func (p *projection[In, Part, Out]) Run(dst []Out, c *Cell[uint64], values []In) []Out {
	for run := range slices.Chunk(values, stretch) {
		dst = p.lane.Run(dst, c, p.project(run))
	}
	return dst
}

func (p *projection[In, Part, Out]) Scatter(dst []Firing[Out], cells []*Cell[uint64], values []In) []Firing[Out] {
	return p.lane.Scatter(dst, cells, p.project(values))
}

//go:noinline
func (p *projection[In, Part, Out]) Adder(c *Cell[uint64]) func(*Tip, In) (Out, bool) {
	add, get := p.lane.Adder(c), p.get
	return func(tip *Tip, v In) (Out, bool) { return add(tip, get(v)) }
}

func (p *projection[In, Part, Out]) Settle(c *Cell[uint64], tip *Tip) { p.lane.Settle(c, tip) }
func (p *projection[In, Part, Out]) Start(c *Cell[uint64])            { p.lane.Start(c) }
func (p *projection[In, Part, Out]) Next(c *Cell[uint64]) Out         { return p.lane.Next(c) }
func (p *projection[In, Part, Out]) Free(c *Cell[uint64])             { p.lane.Free(c) }
func (p *projection[In, Part, Out]) Reserve() error                   { return p.lane.Reserve() }
func (p *projection[In, Part, Out]) Layout() (string, error)          { return p.lane.Layout() }

func (p *projection[In, Part, Out]) Save(w *snapshot.Writer, c *Cell[uint64]) { p.lane.Save(w, c) }
func (p *projection[In, Part, Out]) Load(r *snapshot.Reader, c *Cell[uint64]) { p.lane.Load(r, c) }
