package timeline

import (
	"math"
	"unsafe"

	"github.com/sash/sash/internal/fold"
	"github.com/sash/sash/internal/kernel"
	"github.com/sash/sash/internal/slab"
)

// None is the time of no pane.
const None = math.MaxInt64

// Line is the handle on one key's panes. The zero Line has none.
type Line = uint32

// line is a key's panes. Those in the tree are older than those in the queue.
type line struct {
	queue
	tree Tree
}

// Panes holds the panes of many keys, and slides a window over each key's in O(1)
// merges a result, amortised. An event out of order may cost a logarithm.
//
// Panes stand in a queue while they come more or less in order. One that does not
// sends the queue to the tree, which empties as the window slides on. Accumulators
// with pointers go there at once: they may not be copied, and the queue's folds of
// sets would take size² memory.
type Panes[In, Acc, Out any] struct {
	ops    *fold.Ops[In, Acc, Out]
	queued bool
	lines  slab.Pool[line]
	blocks blocks[slot[Acc]]
	trees  foldForest[In, Acc, Out]

	parts []*Acc // scratch
	nodes []*Node[Acc]
	total Acc
}

// NewPanes returns an empty store. Caching folds in the trees pays for windows of
// many panes.
func NewPanes[In, Acc, Out any](ops *fold.Ops[In, Acc, Out], caching bool) *Panes[In, Acc, Out] {
	p := &Panes[In, Acc, Out]{ops: ops, queued: fold.PointerFree[Acc](), blocks: newBlocks[slot[Acc]]()}
	p.trees.ops, p.trees.caching = ops, caching
	ops.Init(&p.total)
	return p
}

// Push adds a copy of a pane that is newer than all the others, and newer than any
// window read.
func (p *Panes[In, Acc, Out]) Push(id Line, time int64, pane *Acc) Line {
	if id == 0 {
		id = p.lines.Take()
	}
	l := p.lines.At(id)
	if !p.queued {
		p.ops.Set(p.trees.open(&l.tree, time), pane)
		return id
	}
	s := at(p.roomy(&l.queue), l.first, l.len)
	s.time, s.value = time, *pane
	l.len++
	return id
}

// Open returns the pane at time for the caller to add to, empty if it is new. It
// is good until the line changes. A pane is behind if a window read may hold it.
func (p *Panes[In, Acc, Out]) Open(id Line, time int64, behind bool) (Line, *Acc) {
	if id == 0 {
		id = p.lines.Take()
	}
	l := p.lines.At(id)
	if i, found := p.search(&l.queue, time); p.queued && (found || i > 0 || l.tree == 0) {
		if pane := p.amend(&l.queue, i, found, time); pane != nil {
			return id, pane
		}
		p.spill(l)
	}
	if behind {
		p.trees.unfold(l.tree, time)
	}
	return id, p.trees.open(&l.tree, time)
}

// spill moves the queue's panes to the tree. They are newer than all of its own, so
// its cached folds hold.
func (p *Panes[In, Acc, Out]) spill(l *line) {
	p.each(&l.queue, 0, None, func(time int64, pane *Acc) { *p.trees.open(&l.tree, time) = *pane })
	p.blocks.giveBack(l.block)
	l.queue = queue{}
}

// Slide pushes newest unless it is nil, sets out to the result of the panes before
// end if there are any, and drops those before keep. It also returns the time of the
// oldest pane left. If that is None, the line is gone.
func (p *Panes[In, Acc, Out]) Slide(out *Out, id Line, time int64, newest *Acc, end, keep int64) (ok bool, oldest int64) {
	l := p.lines.At(id)
	if l.tree != 0 || l.len == l.size {
		if newest != nil {
			p.Push(id, time, newest)
		}
		if newest = nil; l.tree != 0 {
			return p.slideTree(out, id, l, end, keep)
		}
	}
	slots := p.blocks.slots(l.block)
	if newest != nil {
		s := at(slots, l.first, l.len)
		s.time, s.value = time, *newest
		l.len++
	}
	total, back := p.cover(&l.queue, slots, end)
	if back != nil {
		p.total, total = *total, &p.total
		p.ops.Merge(total, back)
	}
	if oldest = pop(&l.queue, slots, keep); total != nil {
		p.ops.WriteResult(out, total)
	}
	if l.len <= l.size/8 {
		p.shrink(id, l)
	}
	return total != nil, oldest
}

func (p *Panes[In, Acc, Out]) slideTree(out *Out, id Line, l *line, end, keep int64) (ok bool, oldest int64) {
	*out, ok = p.read(l, end, end, nil)
	if n := p.trees.dropBefore(&l.tree, keep); n != nil {
		return ok, n.Time
	}
	if oldest = pop(&l.queue, p.blocks.slots(l.block), keep); l.len == 0 {
		p.shrink(id, l)
	}
	return ok, oldest
}

// shrink halves a queue, or ends its line if it is empty.
func (p *Panes[In, Acc, Out]) shrink(id Line, l *line) {
	if l.len > 0 {
		p.resize(&l.queue, l.size/2)
		return
	}
	p.blocks.giveBack(l.block)
	*l = line{}
	p.lines.GiveBack(id)
}

// Peek returns the result of the panes before end and then of newest, which may
// be nil. Those from fired on are still open to events.
func (p *Panes[In, Acc, Out]) Peek(id Line, fired, end int64, newest *Acc) Out {
	l := p.lines.At(id)
	out, _ := p.read(l, fired, end, newest)
	p.trees.unfold(l.tree, p.Oldest(id))
	return out
}

func (p *Panes[In, Acc, Out]) read(l *line, fired, end int64, newest *Acc) (out Out, ok bool) {
	p.parts = p.trees.parts(p.parts[:0], l.tree, end)
	add := func(_ int64, part *Acc) {
		if part != nil {
			p.parts = append(p.parts, part)
		}
	}
	front, back := p.cover(&l.queue, p.blocks.slots(l.block), fired)
	add(0, front)
	add(0, back)
	p.each(&l.queue, l.covered, end, add)
	add(0, newest)
	switch len(p.parts) {
	case 0:
		return out, false
	case 1:
		return p.ops.Result(p.parts[0]), true
	}
	p.ops.Reset(&p.total)
	p.ops.Gather(&p.total, p.parts)
	out = p.ops.Result(&p.total)
	p.ops.Release(&p.total)
	return out, true
}

// Oldest returns the time of a line's first pane.
func (p *Panes[In, Acc, Out]) Oldest(id Line) int64 {
	l := p.lines.At(id)
	if l.tree != 0 {
		return p.trees.First(l.tree).Time
	}
	return p.blocks.slots(l.block)[l.first].time
}

// Each visits a line's panes in order of time.
func (p *Panes[In, Acc, Out]) Each(id Line, visit func(time int64, pane *Acc)) {
	if id == 0 {
		return
	}
	l := p.lines.At(id)
	p.nodes = p.trees.AppendNodes(p.nodes[:0], l.tree)
	for _, n := range p.nodes {
		visit(n.Time, &n.Value)
	}
	p.each(&l.queue, 0, None, visit)
}

// Prefetch starts to load what Push and Slide will touch in up to 32 lines.
func (p *Panes[In, Acc, Out]) Prefetch(ids []Line) {
	var targets [64]unsafe.Pointer
	n := 0
	for _, id := range ids {
		if l := p.lines.At(id); l.len > 0 {
			slots := p.blocks.slots(l.block)
			targets[n], targets[n+1] = unsafe.Pointer(at(slots, l.first, 0)), unsafe.Pointer(at(slots, l.first, l.len-1))
			n += 2
		}
	}
	kernel.Prefetch(targets[:n], 2*unsafe.Sizeof(slot[Acc]{})-1)
}
