package timeline

// nearby bounds the panes that one event out of order may shift or have folded again.
const nearby = 32

// queue is a ring of panes in order of time, which slides as two stacks. Its
// first panes are covered: they were in the last window read. The first of those
// are the front, and each holds the fold from itself to the front's end. The
// others each hold the fold from there up to itself.
type queue struct {
	block
	first               uint32 // the slot of pane 0
	front, covered, len uint32 // each at most the next
}

type slot[Acc any] struct {
	time        int64
	value, fold Acc
}

// at returns pane i of a ring whose first pane is in the given slot.
func at[Acc any](slots []slot[Acc], first, i uint32) *slot[Acc] {
	return &slots[int(first+i)&(len(slots)-1)]
}

// roomy returns the ring, with room for one more pane.
func (p *Panes[In, Acc, Out]) roomy(q *queue) []slot[Acc] {
	if q.len == q.size {
		p.resize(q, max(2, 2*q.size))
	}
	return p.blocks.slots(q.block)
}

func (p *Panes[In, Acc, Out]) resize(q *queue, size uint32) {
	to := p.blocks.take(size)
	if q.len > 0 {
		old, slots := p.blocks.slots(q.block), p.blocks.slots(to)[:q.len]
		copy(slots[copy(slots, old[q.first:]):], old)
	}
	p.blocks.giveBack(q.block)
	q.block, q.first = to, 0
}

// search returns how many panes are before time, and whether the next is at it.
func (p *Panes[In, Acc, Out]) search(q *queue, time int64) (i uint32, found bool) {
	if q.len == 0 {
		return 0, false
	}
	slots, end := p.blocks.slots(q.block), q.len
	for next := end - 1; i < end; next = i + (end-i)/2 { // the last pane is the likeliest
		switch t := at(slots, q.first, next).time; {
		case t == time:
			return next, true
		case t < time:
			i = next + 1
		default:
			end = next
		}
	}
	return i, false
}

// amend returns pane i for the caller to add to, after putting an empty one there
// unless it was found. It returns nil if that would disturb too many others.
func (p *Panes[In, Acc, Out]) amend(q *queue, i uint32, found bool, time int64) *Acc {
	disturbed := i
	if i < q.front {
		disturbed = 0
	}
	if q.len-disturbed > nearby && (!found || i < q.covered) {
		return nil
	}
	q.front, q.covered = min(q.front, disturbed), min(q.covered, disturbed)
	if found {
		return &at(p.blocks.slots(q.block), q.first, i).value
	}
	slots := p.roomy(q)
	q.len++
	for j := q.len - 1; j > i; j-- {
		*at(slots, q.first, j) = *at(slots, q.first, j-1)
	}
	s := at(slots, q.first, i)
	s.time = time
	p.ops.Reset(&s.value)
	return &s.value
}

// cover takes in the panes before end, and returns the folds of the front and of
// the other covered panes. Either is nil if it has no pane.
func (p *Panes[In, Acc, Out]) cover(q *queue, slots []slot[Acc], end int64) (front, back *Acc) {
	if q.front == 0 {
		return p.flip(q, slots, end), nil
	}
	first, n := q.first, q.covered
	if n > q.front {
		back = &at(slots, first, n-1).fold
	}
	for ; n < q.len; n++ {
		s := at(slots, first, n)
		if s.time >= end {
			break
		}
		if back == nil {
			s.fold = s.value
		} else {
			s.fold = *back
			p.ops.Merge(&s.fold, &s.value)
		}
		back = &s.fold
	}
	q.covered = n
	return &at(slots, first, 0).fold, back
}

// flip makes all the panes before end the front, and returns their fold or nil.
func (p *Panes[In, Acc, Out]) flip(q *queue, slots []slot[Acc], end int64) (later *Acc) {
	first, n := q.first, q.covered
	for n < q.len && at(slots, first, n).time < end {
		n++
	}
	for q.front, q.covered = n, n; n > 0; n-- {
		s := at(slots, first, n-1)
		if s.fold = s.value; later != nil {
			p.ops.Merge(&s.fold, later)
		}
		later = &s.fold
	}
	return later
}

// pop drops the panes before time, and returns the time of the first one left.
func pop[Acc any](q *queue, slots []slot[Acc], time int64) (oldest int64) {
	n := uint32(0)
	for oldest = None; n < q.len; n++ {
		if t := at(slots, q.first, n).time; t >= time {
			oldest = t
			break
		}
	}
	q.first, q.len = (q.first+n)&(q.size-1), q.len-n
	q.front, q.covered = max(q.front, n)-n, max(q.covered, n)-n
	return oldest
}

// each visits the panes from the i-th on that are before end.
func (p *Panes[In, Acc, Out]) each(q *queue, i uint32, end int64, visit func(time int64, pane *Acc)) {
	for ; i < q.len; i++ {
		s := at(p.blocks.slots(q.block), q.first, i)
		if s.time >= end {
			return
		}
		visit(s.time, &s.value)
	}
}
