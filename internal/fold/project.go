package fold

import "github.com/sash/sash/internal/raw"

// StagedBytes is how much is prepared for each call of a bulk loop or a wrapped
// aggregator. It stays in the nearest cache.
const StagedBytes = 8 << 10

// Projection turns values of one type into those that an aggregator takes.
type Projection struct {
	In *raw.Type
	// Convert sets each of dst to what becomes of the value at the same place in src.
	Convert func(dst, src raw.Slice)
	// WrapAdder does the same in front of a function of [Adders].
	WrapAdder func(adder raw.Pointer) raw.Pointer
}

// Project returns the operations of inner for the values of a projection.
func Project(inner *Ops, by Projection) *Ops {
	p := &projected{inner: inner, convert: by.Convert, capacity: int(max(1, StagedBytes/max(8, inner.In.Size)))}
	p.one = inner.In.Make(1)
	ops := *inner
	ops.In = by.In
	ops.Add = p.add
	ops.Scatter = p.scatter
	ops.HasScratch = true
	ops.ResultIsValue = false
	if inner.Flat {
		p.innerPanes = inner.Loops().Panes
		bulk := *inner.Loops()
		bulk.Panes = p.panes
		bulk.ValueIsAcc = false
		bulk.Adders = bulk.Adders.Wrap(by.WrapAdder)
		ops.Bulk = &bulk
	}
	ops.Parts = nil
	for _, part := range inner.Parts {
		part.Ops = Project(part.Ops, by)
		ops.Parts = append(ops.Parts, part)
	}
	if inner.Uncounted != nil {
		ops.Uncounted = new(*inner.Uncounted)
		ops.Uncounted.Ops = Project(inner.Uncounted.Ops, by)
	}
	return &ops
}

// projected is the state of the operations that Project returns.
type projected struct {
	inner      *Ops
	innerPanes func(dst, values raw.Slice, width, stride int)
	convert    func(dst, src raw.Slice)
	staged     raw.Slice // made on first use, since a window uses only some of the forms of its Ops
	capacity   int       // of staged
	one        raw.Slice // the same for a single value
}

// stage converts as many of the values as fit. The caller calls Forget on what it gets.
func (p *projected) stage(values raw.Slice) raw.Slice {
	if p.staged.Len == 0 {
		p.staged = p.inner.In.Make(p.capacity)
	}
	staged := p.staged
	staged.Len = min(values.Len, p.capacity)
	values.Len = staged.Len
	p.convert(staged, values)
	return staged
}

func (p *projected) add(acc raw.Pointer, values raw.Slice) {
	if values.Len == 1 {
		p.convert(p.one, values)
		p.inner.Add(acc, p.one)
		p.inner.In.Forget(p.one)
		return
	}
	for values.Len > 0 {
		staged := p.stage(values)
		p.inner.Add(acc, staged)
		p.inner.In.Forget(staged)
		values = values.From(staged.Len)
	}
}

func (p *projected) scatter(accs []raw.Pointer, values raw.Slice) {
	for values.Len > 0 {
		staged := p.stage(values)
		p.inner.Scatter(accs[:staged.Len], staged)
		p.inner.In.Forget(staged)
		accs = accs[staged.Len:]
		values = values.From(staged.Len)
	}
}

func (p *projected) panes(dst, values raw.Slice, width, stride int) {
	if max(width, stride) > p.capacity/2 { // too long to stage several at a time
		for i := range dst.Len {
			p.inner.Init(dst.At(i))
			p.add(dst.At(i), values.Cut(i*stride, i*stride+width))
		}
		return
	}
	perStep := (p.capacity-width)/stride + 1
	for i := 0; i < dst.Len; i += perStep {
		end := min(i+perStep, dst.Len)
		staged := p.stage(values.Cut(i*stride, (end-1)*stride+width))
		p.innerPanes(dst.Cut(i, end), staged, width, stride)
		p.inner.In.Forget(staged)
	}
}
