package pane

import (
	"github.com/sash/sash/internal/fold"
	"github.com/sash/sash/internal/snapshot"
)

// merger is the Counter for any aggregator with Merge, and for tumbling windows,
// which need none.
type merger[In, Acc, Out any] struct {
	geometry
	slider[Acc]
	ops     *fold.Ops[In, Acc, Out]
	codec   *snapshot.Codec[Acc]
	dropAll func([]Acc)
	targets []*Acc
	scratch Acc
}

func newMerger[In, Acc, Out any](shape Shape, ops *fold.Ops[In, Acc, Out]) *merger[In, Acc, Out] {
	m := &merger[In, Acc, Out]{geometry: newGeometry(shape), ops: ops}
	m.slider = newSlider[Acc](m.perWindow, m)
	if !fold.PointerFree[Acc]() {
		m.dropAll = m.reset
	}
	ops.Init(&m.scratch)
	return m
}

func (m *merger[In, Acc, Out]) reset(slots []Acc) {
	for i := range slots {
		m.ops.Reset(&slots[i])
	}
}

func (m *merger[In, Acc, Out]) set(acc, from *Acc) { m.ops.Set(acc, from) }

func (m *merger[In, Acc, Out]) suffix(slots []Acc) {
	for i := len(slots) - 2; i >= 0; i-- {
		m.ops.Merge(&slots[i], &slots[i+1])
	}
}

func (m *merger[In, Acc, Out]) drop() func([]Acc) { return m.dropAll }

func (m *merger[In, Acc, Out]) Start(c *Cell[Acc]) {
	start(&m.geometry, c)
	m.ops.Reset(&c.Open)
}

func (m *merger[In, Acc, Out]) Run(dst []Out, c *Cell[Acc], values []In) []Out {
	for len(values) > 0 {
		n := min(len(values), int(c.Left))
		m.ops.Add(&c.Open, values[:n:n])
		values = values[n:]
		if c.Left -= uint32(n); c.Left == 0 {
			if out, fires := m.closePane(c); fires {
				dst = append(dst, out)
			}
		}
	}
	return dst
}

func (m *merger[In, Acc, Out]) Scatter(dst []Firing[Out], cells []*Cell[Acc], values []In) []Firing[Out] {
	if len(m.targets) < len(cells) {
		m.targets = make([]*Acc, 2*len(cells))
	}
	targets, added := m.targets[:len(cells)], 0
	for i, c := range cells {
		targets[i] = &c.Open
		if c.Left--; c.Left > 0 {
			continue
		}
		m.ops.Scatter(targets[added:i+1], values[added:i+1])
		added = i + 1
		if out, fires := m.closePane(c); fires {
			dst = append(dst, Firing[Out]{i, c.Seen(), out})
		}
	}
	m.ops.Scatter(targets[added:], values[added:])
	return dst
}

func (m *merger[In, Acc, Out]) closePane(c *Cell[Acc]) (out Out, fires bool) {
	ops := m.ops
	if fires = nextPane(&m.geometry, c); m.perWindow == 1 {
		out = ops.Result(&c.Open)
		ops.Reset(&c.Open)
		return out, true
	}
	h := m.slider.head(c)
	ops.Merge(&h.folds[running], &c.Open)
	ops.Merge(&h.folds[filled], &c.Open)
	slots := m.pool.slots(h.current)[h.at:]
	if suffix := &slots[m.lead]; fires { // no later window reads it, so it can take the result
		ops.Merge(suffix, &h.folds[running])
		out = ops.Result(suffix)
		ops.Release(suffix)
	}
	ops.Set(&slots[0], &c.Open)
	ops.Reset(&c.Open)
	if h.at++; h.at == h.end {
		m.advance(h)
	}
	return out, fires
}

func (m *merger[In, Acc, Out]) Next(c *Cell[Acc]) Out {
	if c.Ring == 0 {
		return m.ops.Result(&c.Open)
	}
	suffix, rest := m.before(c, m.inHead(c.End))
	for _, part := range [...]*Acc{suffix, rest, &c.Open} {
		m.ops.Merge(&m.scratch, part)
	}
	out := m.ops.Result(&m.scratch)
	m.ops.Reset(&m.scratch)
	return out
}

func (m *merger[In, Acc, Out]) Free(c *Cell[Acc]) {
	m.ops.Release(&c.Open)
	m.free(c)
}

func (m *merger[In, Acc, Out]) Reserve() error { return m.reserve() }

func (m *merger[In, Acc, Out]) Layout() (string, error) {
	return snapshot.Prepare(&m.codec, "accumulator")
}

func (m *merger[In, Acc, Out]) Save(w *snapshot.Writer, c *Cell[Acc]) { m.save(w, m.codec, c) }

func (m *merger[In, Acc, Out]) Load(r *snapshot.Reader, c *Cell[Acc]) {
	m.Start(c)
	m.load(r, m.codec, &m.geometry, c)
}
