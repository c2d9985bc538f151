package pane

import (
	"unsafe"

	"github.com/sash/sash/internal/fold"
	"github.com/sash/sash/internal/snapshot"
)

// merger is the Counter for any aggregator with Merge, and for tumbling windows,
// which need none.
type merger[In, Acc, Out any] struct {
	geometry
	slider[Acc]
	ops     *fold.Ops[In, Acc, Out]
	stepper fold.Stepper[In, Acc, Out] // nil unless each value is a pane
	codec   *snapshot.Codec[Acc]
	dropAll func([]Acc)
	targets []*Acc
	scratch Acc
	in      [1]In // a single value and result are staged here, since locals would escape
	out     [1]Out

	panes, windows []Acc // scratch for runs of slides, if accumulators may be copied
}

func newMerger[In, Acc, Out any](shape Shape, ops *fold.Ops[In, Acc, Out]) *merger[In, Acc, Out] {
	m := &merger[In, Acc, Out]{geometry: newGeometry(shape), ops: ops}
	m.slider = newSlider[Acc](m.perWindow, m)
	if n := 8 * stretch / max(32, int(unsafe.Sizeof(m.scratch))); !fold.PointerFree[Acc]() {
		m.dropAll = m.reset
	} else if n >= fewValues {
		m.panes, m.windows = make([]Acc, n), make([]Acc, n)
	}
	if m.eachFires() && m.dropAll == nil {
		m.stepper, _ = ops.Aggregator.(fold.Stepper[In, Acc, Out])
	}
	ops.Init(&m.scratch)
	return m
}

func (m *merger[In, Acc, Out]) reset(slots []Acc) {
	for i := range slots {
		m.ops.Reset(&slots[i])
	}
}

func (m *merger[In, Acc, Out]) scan(slots []Acc, later *Acc, folds *[2]Acc) {
	switch {
	case m.single:
		m.ops.Reset(&folds[running])
		m.ops.Reset(&slots[len(slots)-1])
		slots = slots[:len(slots)-1]
	case later != nil:
		m.ops.Set(&slots[len(slots)-1], later)
	default:
		m.ops.Reset(&slots[len(slots)-1])
		m.ops.Set(&folds[running], &folds[filled])
		m.ops.Reset(&folds[filled])
	}
	m.ops.Bulk.Suffix(slots)
}

func (m *merger[In, Acc, Out]) drop() func([]Acc) { return m.dropAll }

func (m *merger[In, Acc, Out]) Start(c *Cell[Acc]) {
	start(&m.geometry, c)
	m.ops.Reset(&c.Open)
}

func (m *merger[In, Acc, Out]) Run(dst []Out, c *Cell[Acc], values []In) []Out {
	for len(values) > 0 {
		if len(values)/2 >= m.Slide && m.panes != nil && startsSlide(&m.geometry, c) {
			slides := min(len(values)/m.Slide, len(m.panes)/m.perSlide)
			dst = extend(dst, slides)
			m.slides(dst[len(dst)-slides:], c, values)
			values = values[slides*m.Slide:]
			continue
		}
		if m.stepper != nil {
			dst = extend(dst, 1)
			m.step(&dst[len(dst)-1], c, values[0])
			values = values[1:]
			continue
		}
		n := min(len(values), int(c.Left))
		m.ops.Add(&c.Open, values[:n:n])
		values = values[n:]
		if c.Left -= uint32(n); c.Left == 0 && m.closePane(c) {
			dst = append(dst, m.out[0])
		}
	}
	clear(m.out[:])
	return dst
}

// slides takes len(dst) whole slides, and sets dst to the window that each ends.
func (m *merger[In, Acc, Out]) slides(dst []Out, c *Cell[Acc], values []In) {
	bulk, panes := m.ops.Bulk, m.panes[:len(dst)*m.perSlide]
	c.End += int64(len(dst) * m.Slide)
	if bulk.Panes(panes, m.perSlide, values, m.geometry.head, m.Slide); m.perWindow == 1 {
		bulk.Results(dst, panes, 1)
		return
	}
	if m.tail > 0 {
		bulk.Panes(panes[1:], 2, values[m.geometry.head:], m.tail, m.Slide)
	}
	for h, windows := m.slider.head(c), m.windows; len(panes) > 0; {
		n, slots := min(len(panes), int(h.end-h.at)), m.pool.slots(h.current)[h.at:]
		bulk.Slide(windows[:n], slots[m.lead:][:n], slots[:n], panes[:n], &h.folds[running])
		if !m.single {
			bulk.Fold(&h.folds[filled], panes[:n])
		}
		windows, panes = windows[n:], panes[n:]
		if h.at += int32(n); h.at == h.end {
			m.advance(h)
		}
	}
	bulk.Results(dst, m.windows[m.perSlide-1:], m.perSlide)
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
