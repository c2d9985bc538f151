package fold

import "github.com/sash/sash/internal/raw"

// stagedBytes is how much is prepared for each call of a wrapped aggregator. It
// stays in the nearest cache.
const stagedBytes = 8 << 10

// Project returns the operations of inner for values of type in. Convert sets each
// of dst to what inner takes of the value at the same place in src.
func Project(inner *Ops, in *raw.Type, convert func(dst, src raw.Slice)) *Ops {
	p := &projection{inner: inner, convert: convert, capacity: int(max(1, stagedBytes/max(8, inner.In.Size)))}
	ops := *inner
	ops.In = in
	ops.Add = p.add
	ops.Scatter = p.scatter
	ops.HasScratch = true
	ops.ResultIsValue = false
	if inner.Flat {
		p.innerPanes = inner.Loops().Panes
		bulk := *inner.Loops()
		bulk.Panes = p.panes
		bulk.ValueIsAcc = false
		bulk.Adders = nil
		ops.Bulk = &bulk
	}
	ops.Parts = nil
	for _, part := range inner.Parts {
		part.Ops = Project(part.Ops, in, convert)
		ops.Parts = append(ops.Parts, part)
	}
	if inner.Uncounted != nil {
		ops.Uncounted = new(*inner.Uncounted)
		ops.Uncounted.Ops = Project(inner.Uncounted.Ops, in, convert)
	}
	return &ops
}

type projection struct {
	inner      *Ops
	innerPanes func(dst, values raw.Slice, width, stride int)
	convert    func(dst, src raw.Slice)
	staged     raw.Slice // made on first use, since a window uses only some of the forms of its Ops
	capacity   int
}

// stage converts as many of the values as fit. The caller calls Forget on what it gets.
func (p *projection) stage(values raw.Slice) raw.Slice {
	if p.staged.Len == 0 {
		p.staged = p.inner.In.Make(p.capacity)
	}
	staged := p.staged
	staged.Len = min(values.Len, p.capacity)
	values.Len = staged.Len
	p.convert(staged, values)
	return staged
}

func (p *projection) add(acc raw.Pointer, values raw.Slice) {
	for values.Len > 0 {
		staged := p.stage(values)
		p.inner.Add(acc, staged)
		p.inner.In.Forget(staged)
		values = values.From(staged.Len)
	}
}

func (p *projection) scatter(accs []raw.Pointer, values raw.Slice) {
	for values.Len > 0 {
		staged := p.stage(values)
		p.inner.Scatter(accs[:staged.Len], staged)
		p.inner.In.Forget(staged)
		accs = accs[staged.Len:]
		values = values.From(staged.Len)
	}
}

func (p *projection) panes(dst, values raw.Slice, width, stride int) {
	if 2*max(width, stride) > p.capacity { // too long to stage several at a time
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
