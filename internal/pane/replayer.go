package pane

import (
	"github.com/sash/sash/internal/fold"
	"github.com/sash/sash/internal/snapshot"
)

// replayer is the Counter for sliding windows over an aggregator without Merge.
// A key's ring holds its last Size events, the n-th at n mod Size, and Cell.Ring
// is the chunk of the newest.
type replayer[In, Acc, Out any] struct {
	geometry // of a window one slide long, whose panes end where this one fires
	size     int
	ops      *fold.Ops[In, Acc, Out]
	pool     pool[In]
	drop     func([]In)
	codec    *snapshot.Codec[In]
	scratch  Acc
}

func newReplayer[In, Acc, Out any](shape Shape, ops *fold.Ops[In, Acc, Out]) *replayer[In, Acc, Out] {
	p := &replayer[In, Acc, Out]{
		geometry: newGeometry(Shape{shape.Slide, shape.Slide}),
		size:     shape.Size, ops: ops, pool: newPool[In](min(shape.Size, 2*grownChunk)),
	}
	if !fold.PointerFree[In]() {
		p.drop = func(events []In) { clear(events) }
	}
	ops.Init(&p.scratch)
	return p
}

func (p *replayer[In, Acc, Out]) Start(c *Cell[Acc]) { start(&p.geometry, c) }

func (p *replayer[In, Acc, Out]) Run(dst []Out, c *Cell[Acc], values []In) []Out {
	for len(values) > 0 {
		var out Out
		var fired bool
		if values, out, fired = p.fill(c, values); fired {
			dst = append(dst, out)
		}
	}
	return dst
}

func (p *replayer[In, Acc, Out]) Scatter(dst []Firing[Out], cells []*Cell[Acc], values []In) []Firing[Out] {
	for i, c := range cells {
		if _, out, fired := p.fill(c, values[i:i+1]); fired {
			dst = append(dst, Firing[Out]{i, c.Seen(), out})
		}
	}
	return dst
}

// fill stores values up to the end of a chunk or a slide, and returns the rest.
func (p *replayer[In, Acc, Out]) fill(c *Cell[Acc], values []In) (rest []In, out Out, fired bool) {
	n := copy(p.room(c, c.Seen(), c.Seen() < int64(p.size)), values[:min(len(values), int(c.Left))])
	if c.Left -= uint32(n); c.Left == 0 {
		out, fired = p.replay(c, c.End), nextPane(&p.geometry, c)
	}
	return values[n:], out, fired
}

// room returns the slots from a position to the end of its chunk, and moves the
// cell to that chunk.
func (p *replayer[In, Acc, Out]) room(c *Cell[Acc], position int64, growing bool) []In {
	if at := int(position % int64(p.size)); at%p.pool.stride == 0 && growing {
		c.Ring = p.pool.extend(c.Ring)
	} else if at%p.pool.stride == 0 {
		c.Ring = p.pool.next(c.Ring)
	}
	return p.from(c.Ring, position)
}

func (p *replayer[In, Acc, Out]) from(chunk uint32, position int64) []In {
	at := int(position % int64(p.size))
	offset := at % p.pool.stride
	return p.pool.slots(chunk)[offset:min(p.pool.stride, offset+p.size-at)]
}

// each visits, in runs, the key's events from position first on.
func (p *replayer[In, Acc, Out]) each(c *Cell[Acc], first int64, visit func([]In)) {
	seen, chunk := c.Seen(), c.Ring
	position := max(0, seen-int64(p.size))
	if position%int64(p.size)%int64(p.pool.stride) == 0 {
		chunk = p.pool.next(chunk)
	}
	for ; position < seen; chunk = p.pool.next(chunk) {
		run := p.from(chunk, position)
		run = run[:min(int64(len(run)), seen-position)]
		if skip := max(0, first-position); skip < int64(len(run)) {
			visit(run[skip:len(run):len(run)])
		}
		position += int64(len(run))
	}
}

func (p *replayer[In, Acc, Out]) replay(c *Cell[Acc], end int64) Out {
	p.each(c, end-int64(p.size), func(run []In) { p.ops.Add(&p.scratch, run) })
	out := p.ops.Result(&p.scratch)
	p.ops.Reset(&p.scratch)
	return out
}

func (p *replayer[In, Acc, Out]) Next(c *Cell[Acc]) Out { return p.replay(c, c.End) }

func (p *replayer[In, Acc, Out]) Free(c *Cell[Acc]) {
	if c.Ring != 0 {
		p.pool.release(c.Ring, p.drop)
		c.Ring = 0
	}
}

func (p *replayer[In, Acc, Out]) Reserve() error {
	p.pool = newPool[In](p.size)
	return p.pool.reserve(1)
}

func (p *replayer[In, Acc, Out]) Layout() (string, error) {
	layout, err := snapshot.Prepare(&p.codec, "value")
	return "[]" + layout, err
}

// Save writes the key's position and its last Size events, oldest first.
func (p *replayer[In, Acc, Out]) Save(w *snapshot.Writer, c *Cell[Acc]) {
	if w.Uint(uint64(c.Seen())); c.Ring == 0 {
		return
	}
	p.each(c, 0, func(run []In) {
		for i := range run {
			p.codec.Write(w, &run[i])
		}
	})
}

func (p *replayer[In, Acc, Out]) Load(r *snapshot.Reader, c *Cell[Acc]) {
	p.Start(c)
	seen := readSeen(r)
	held := min(seen, int64(p.size))
	if held > int64(r.Remaining()) {
		r.Damaged("%d events are missing", held)
		return
	}
	for position := int64(0); position < held; position += int64(p.pool.stride) {
		p.room(c, position, true)
	}
	for position := int64(0); position < (seen-held)%int64(p.size); position += int64(p.pool.stride) {
		p.room(c, position, false)
	}
	for position := seen - held; position < seen; position++ {
		p.codec.Read(r, &p.room(c, position, false)[0])
	}
	seek(&p.geometry, c, seen)
}
