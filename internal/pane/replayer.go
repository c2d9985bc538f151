package pane

import (
	"github.com/sash/sash/internal/fold"
	"github.com/sash/sash/internal/snapshot"
)

// replayer is the Counter for sliding windows that keep their events.
// A key's ring holds its last Size events, the n-th at n mod Size, and Cell.Ring
// is the chunk of the newest. If the aggregator retracts, Cell.Open holds the next
// window due, as far as it has filled. Otherwise each result is a replay.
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

func (p *replayer[In, Acc, Out]) Start(c *Cell[Acc]) {
	start(&p.geometry, c)
	p.ops.Reset(&c.Open)
}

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
	if p.ops.Traits.Retracts {
		p.ops.Add(&c.Open, values[:n:n])
	}
	if c.Left -= uint32(n); c.Left > 0 {
		return values[n:], out, false
	}
	if out = p.Next(c); p.ops.Traits.Retracts {
		p.each(c, 0, c.End+int64(p.Slide-p.size), func(run []In) { p.ops.Retract(&c.Open, run) })
	}
	return values[n:], out, nextPane(&p.geometry, c)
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

// each visits, in runs, the key's events from position first up to end.
func (p *replayer[In, Acc, Out]) each(c *Cell[Acc], first, end int64, visit func([]In)) {
	position, chunk := max(0, c.Seen()-int64(p.size)), c.Ring
	if position%int64(p.size)%int64(p.pool.stride) == 0 {
		chunk = p.pool.next(chunk)
	}
	for ; position < end; chunk = p.pool.next(chunk) {
		run := p.from(chunk, position)
		run = run[:min(int64(len(run)), end-position)]
		if skip := max(0, first-position); skip < int64(len(run)) {
			visit(run[skip:len(run):len(run)])
		}
		position += int64(len(run))
	}
}

// replay adds to acc the events of the next window due.
func (p *replayer[In, Acc, Out]) replay(acc *Acc, c *Cell[Acc]) {
	p.each(c, c.End-int64(p.size), c.Seen(), func(run []In) { p.ops.Add(acc, run) })
}

func (p *replayer[In, Acc, Out]) Next(c *Cell[Acc]) Out {
	if p.ops.Traits.Retracts {
		return p.ops.Result(&c.Open)
	}
	p.replay(&p.scratch, c)
	out := p.ops.Result(&p.scratch)
	p.ops.Reset(&p.scratch)
	return out
}

func (p *replayer[In, Acc, Out]) Free(c *Cell[Acc]) {
	p.ops.Release(&c.Open)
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
	p.each(c, 0, c.Seen(), func(run []In) {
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
	if seek(&p.geometry, c, seen); p.ops.Traits.Retracts && seen > 0 {
		p.replay(&c.Open, c)
	}
}
