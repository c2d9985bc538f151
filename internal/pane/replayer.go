package pane

import (
	"github.com/sash/sash/internal/fold"
	"github.com/sash/sash/internal/snapshot"
)

// replayer is the Counter for sliding windows that keep their events.
// A key's ring holds its last Size events, the n-th at n mod Size, and Cell.Ring
// is the chunk of the newest. If the aggregator retracts, Cell.Open holds the
// events of the ring. Otherwise each result is a replay.
type replayer[In, Acc, Out any] struct {
	geometry // of a window one slide long, whose panes end where this one fires
	size     int
	ops      *fold.Ops[In, Acc, Out]
	pool     pool[In]
	drop     func([]In)
	codec    *snapshot.Codec[In]
	scratch  Acc
	out      [1]Out // a single result is staged here, since a local would escape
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
	for ops := p.ops; len(values) > 0; {
		full := c.Seen() >= int64(p.size)
		for room := p.room(c, c.Seen(), !full); len(room) > 0 && len(values) > 0; {
			n := min(len(room), len(values), int(c.Left))
			if ops.Traits.Retracts {
				if full {
					ops.Retract(&c.Open, room[:n:n])
				}
				ops.Add(&c.Open, values[:n:n])
			}
			if room[0] = values[0]; n > 1 {
				copy(room[1:], values[1:n])
			}
			room, values = room[n:], values[n:]
			if c.Left -= uint32(n); c.Left > 0 {
				continue
			}
			if dst = extend(dst, 1); ops.Traits.Retracts {
				ops.WriteResult(&dst[len(dst)-1], &c.Open)
			} else {
				dst[len(dst)-1] = p.Next(c)
			}
			nextPane(&p.geometry, c)
		}
	}
	return dst
}

func (p *replayer[In, Acc, Out]) Scatter(dst []Firing[Out], cells []*Cell[Acc], values []In) []Firing[Out] {
	for i, c := range cells {
		if len(p.Run(p.out[:0], c, values[i:i+1])) > 0 {
			dst = append(dst, Firing[Out]{i, c.Seen(), p.out[0]})
		}
	}
	clear(p.out[:])
	return dst
}

// room returns the slots from a position to the end of its chunk, and moves the
// cell to that chunk.
func (p *replayer[In, Acc, Out]) room(c *Cell[Acc], position int64, growing bool) []In {
	from, to := p.span(position)
	if from == 0 && growing {
		c.Ring = p.pool.extend(c.Ring)
	} else if from == 0 {
		c.Ring = p.pool.next(c.Ring)
	}
	return p.pool.slots(c.Ring)[from:to]
}

// span returns the slot of a position in its chunk, and the end of that chunk.
func (p *replayer[In, Acc, Out]) span(position int64) (from, to int) {
	at := int(position % int64(p.size))
	if from = at; at >= p.pool.stride {
		from %= p.pool.stride
	}
	return from, min(p.pool.stride, from+p.size-at)
}

// each visits, in runs, the key's events from position first up to end.
func (p *replayer[In, Acc, Out]) each(c *Cell[Acc], first, end int64, visit func([]In)) {
	position, chunk := max(0, c.Seen()-int64(p.size)), c.Ring
	if from, _ := p.span(position); from == 0 {
		chunk = p.pool.next(chunk)
	}
	for ; position < end; chunk = p.pool.next(chunk) {
		from, to := p.span(position)
		run := p.pool.slots(chunk)[from:to]
		run = run[:min(int64(len(run)), end-position)]
		if skip := max(0, first-position); skip < int64(len(run)) {
			visit(run[skip:len(run):len(run)])
		}
		position += int64(len(run))
	}
}

// replay adds to acc the key's events from position first up to end.
func (p *replayer[In, Acc, Out]) replay(acc *Acc, c *Cell[Acc], first, end int64) {
	p.each(c, first, end, func(run []In) { p.ops.Add(acc, run) })
}

func (p *replayer[In, Acc, Out]) Next(c *Cell[Acc]) (out Out) {
	start := c.End - int64(p.size)
	if p.ops.Traits.Retracts { // the events before the window step out for a moment
		p.each(c, 0, start, func(run []In) { p.ops.Retract(&c.Open, run) })
		out = p.ops.Result(&c.Open)
		p.replay(&c.Open, c, 0, start)
		return out
	}
	p.replay(&p.scratch, c, start, c.Seen())
	out = p.ops.Result(&p.scratch)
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
		p.replay(&c.Open, c, 0, seen)
	}
}
