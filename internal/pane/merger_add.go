package pane

// These methods take values one at a time.

// Adder must not be inlined: the calls inside its closure would then not be.
//
//go:noinline
func (m *merger[In, Acc, Out]) Adder(c *Cell[Acc]) func(*Tip, In) (Out, bool) {
	if m.stepper != nil {
		return func(_ *Tip, v In) (Out, bool) {
			m.step(&m.out[0], c, v)
			return m.out[0], true
		}
	}
	return func(_ *Tip, v In) (out Out, fires bool) {
		m.in[0] = v
		m.ops.Add(&c.Open, m.in[:])
		clear(m.in[:])
		if c.Left--; c.Left == 0 && m.closePane(c) {
			out, fires = m.out[0], true
			clear(m.out[:])
		}
		return out, fires
	}
}

func (m *merger[In, Acc, Out]) Settle(*Cell[Acc], *Tip) {}

func (m *merger[In, Acc, Out]) Scatter(dst []Firing[Out], cells []*Cell[Acc], values []In) []Firing[Out] {
	if m.stepper != nil {
		dst = extend(dst, len(cells))
		for i, c := range cells {
			f := &dst[len(dst)-len(cells)+i]
			f.Index, f.End = i, c.End
			m.step(&f.Value, c, values[i])
		}
		return dst
	}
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
		if m.closePane(c) {
			dst = append(dst, Firing[Out]{i, c.Seen(), m.out[0]})
		}
	}
	clear(m.out[:])
	m.ops.Scatter(targets[added:], values[added:])
	return dst
}

// closePane leaves any result in m.out: a large one is slow to pass from call to call.
func (m *merger[In, Acc, Out]) closePane(c *Cell[Acc]) (fires bool) {
	ops := m.ops
	if fires = nextPane(&m.geometry, c); m.perWindow == 1 {
		ops.WriteResult(&m.out[0], &c.Open)
		ops.Reset(&c.Open)
		return true
	}
	h := m.slider.head(c)
	ops.Merge(&h.folds[running], &c.Open)
	if !m.single {
		ops.Merge(&h.folds[filled], &c.Open)
	}
	slots := m.pool.slots(h.current)[h.at:]
	if suffix := &slots[m.lead]; fires { // no later window reads it, so it can take the result
		ops.Merge(suffix, &h.folds[running])
		ops.WriteResult(&m.out[0], suffix)
		ops.Release(suffix)
	}
	ops.Set(&slots[0], &c.Open)
	ops.Reset(&c.Open)
	if h.at++; h.at == h.end {
		m.advance(h)
	}
	return fires
}

// step adds a value that is a pane, and sets out to the window that it ends.
func (m *merger[In, Acc, Out]) step(out *Out, c *Cell[Acc], value In) {
	if c.End++; c.Ring == 0 {
		m.begin(c)
	}
	h := m.heads.At(c.Ring)
	slots, folds := m.pool.slots(h.current)[h.at:], h.folds[:]
	if m.single {
		folds = folds[:filled]
	}
	m.stepper.Step(out, &slots[m.lead], &slots[0], folds, value)
	if h.at++; h.at == h.end {
		m.advance(h)
	}
}
