package slide

import (
	"github.com/sash/sash/internal/accum"
	"github.com/sash/sash/internal/fold"
	"github.com/sash/sash/internal/raw"
	"github.com/sash/sash/internal/slab"
)

// This file is how a count window drives Stacks. Its panes come in order and its
// windows all have as many, so one pane leaves for each that comes, and a whole run
// of them can go to the aggregator's Bulk in one call.

// How many slots one step may scan. Vector kernels take many, unless the queue is
// too long for the nearer caches.
const (
	plainStep   = 32
	vectorStep  = 1024
	distantStep = 64
	cachedPanes = 1 << 14
)

// NewCountStacks returns stacks for windows of so many panes, at least two.
func NewCountStacks(accs *accum.Store, panes int, group *slab.Group) *Stacks {
	s := newStacks(accs, accs.Slot, accs.Slot, group)
	s.kept = panes - 1
	switch {
	case s.bulk.Refold == nil:
		s.step = plainStep
	case panes <= cachedPanes:
		s.step = vectorStep
	default:
		s.step = distantStep
	}
	return s
}

// Reserve allocates all that one key will need.
func (s *Stacks) Reserve() { s.queues.Reserve(s.kept) }

// Slide takes in panes, and sets each of windows to the accumulator of the window
// that ends with the pane at the same place. Neither slice has gaps.
func (s *Stacks) Slide(state raw.Pointer, windows, panes raw.Slice) {
	n, kept := panes.Len, s.kept
	if kept >= s.bulk.MaxRefold || n < 2*kept+fold.LeastRefolded {
		s.slide(state, windows, panes)
		return
	}
	// A short window is cheaper to fold afresh. The first windows reach back into the
	// queue, and the last panes must end up in it, but those between can pass it by.
	s.slide(state, windows.Cut(0, kept), panes.Cut(0, kept))
	s.bulk.Refold(windows.From(kept), panes, kept+1, 1)
	s.queues.Replace(&(*stacks)(state).queue, panes.From(n-kept))
	s.flip(state)
}

// SlideOne is Slide for one pane.
func (s *Stacks) SlideOne(state, window, pane raw.Pointer) {
	st := (*stacks)(state)
	var old, ring raw.Pointer
	if st.queue.Len() < s.kept {
		ring = s.queues.Push(&st.queue)
		s.copyFirstSuffix(ring, st)
		old = ring
	} else {
		if st.front == 0 {
			s.flip(state)
		}
		old, ring = s.queues.RotateOne(&st.queue)
		st.front--
	}
	s.bulk.Slide(window, old, ring, pane, 1, s.restOf(state), s.backOf(state))
	if s.kept > s.step && s.slack(st) <= 0 {
		s.keepPace(state)
	}
}

func (s *Stacks) slide(state raw.Pointer, windows, panes raw.Slice) {
	for i := 0; i < panes.Len; {
		old, ring, n := s.nextRun(state, panes.Len-i)
		s.bulk.Slide(windows.At(i), old, ring, panes.At(i), n, s.restOf(state), s.backOf(state))
		s.endRun(state, n)
		i += n
	}
	if s.kept > s.step && s.slack((*stacks)(state)) <= 0 {
		s.keepPace(state)
	}
}

// nextRun returns the suffixes with which the next windows start, and the slots for
// the panes with which they end. It returns from 1 to limit of each.
func (s *Stacks) nextRun(state raw.Pointer, limit int) (old, ring raw.Pointer, n int) {
	st := (*stacks)(state)
	if st.queue.Len() < s.kept {
		return s.nextRunOfGrowth(st, limit)
	}
	if st.front == 0 {
		s.flip(state)
	}
	oldest, room := s.queues.Ends(&st.queue, min(limit, int(st.front)))
	return oldest.Data, room.Data, room.Len
}

// nextRunOfGrowth is nextRun for a window that is not full. No pane leaves, so all
// its windows start with the same suffix. Their own slots can hold copies of that.
func (s *Stacks) nextRunOfGrowth(st *stacks, limit int) (old, ring raw.Pointer, n int) {
	room := s.queues.Room(&st.queue, min(limit, s.kept-st.queue.Len()))
	for i := range room.Len {
		s.copyFirstSuffix(room.At(i), st)
	}
	return room.Data, room.Data, room.Len
}

// copyFirstSuffix sets dst to the first slot of the front, or empties it if there is no front.
func (s *Stacks) copyFirstSuffix(dst raw.Pointer, st *stacks) {
	if st.front > 0 {
		s.accs.Slot.Copy(dst, s.queues.At(&st.queue, 0))
	} else {
		s.accs.Init(dst)
	}
}

// endRun moves the queue over the first n panes of the last run.
func (s *Stacks) endRun(state raw.Pointer, n int) {
	st := (*stacks)(state)
	if st.queue.Len() < s.kept {
		s.queues.Extend(&st.queue, n)
		return
	}
	s.queues.Rotate(&st.queue, n)
	st.front -= int32(n)
}

// keepPace scans enough of the middle that none of it is left for the flip.
func (s *Stacks) keepPace(state raw.Pointer) {
	st := (*stacks)(state)
	if st.middle == 0 {
		st.middle = int32(st.queue.Len()) - st.front
		st.unscanned = st.middle
		s.accs.Init(s.backOf(state))
	}
	if behind := -s.slack(st); behind >= 0 {
		s.scanMiddle(st, min(max(behind, s.step), int(st.unscanned)))
	}
}

// slack returns how many more panes may come before keepPace has work to do. There is none
// in a short window, or once the middle is scanned. With no middle, the work starts when
// half a window is in the back. With one, at least a slot of it must be scanned for each
// pane that may still come before the flip.
func (s *Stacks) slack(st *stacks) int {
	behindFront := st.queue.Len() - int(st.front)
	switch {
	case s.kept <= s.step || st.middle > 0 && st.unscanned == 0:
		return s.kept
	case st.middle == 0:
		return s.kept/2 - behindFront
	}
	untilFlip := s.kept - behindFront
	return untilFlip - int(st.unscanned)
}

// IsFull reports whether the next window will have all its panes.
func (s *Stacks) IsFull(state raw.Pointer) bool { return s.Len(state) == s.kept }

// Lend sets a cursor to the next run. An accumulator is one number.
func (s *Stacks) Lend(state raw.Pointer, c *fold.Cursor) {
	c.Old, c.Ring, c.End = s.nextRun(state, s.step)
	c.End = max(0, min(c.End, s.slack((*stacks)(state))))
	c.Rest = *(*uint64)(s.restOf(state))
	c.Back = *(*uint64)(raw.Offset(state, s.back))
}

// TakeBack takes in the panes that have gone through a cursor, at least one.
func (s *Stacks) TakeBack(state raw.Pointer, c *fold.Cursor) {
	*(*uint64)(s.restOf(state)) = c.Rest
	*(*uint64)(raw.Offset(state, s.back)) = c.Back
	s.endRun(state, c.At)
}

// Suffixes sets dst, which is as long as the queue, to each pane merged with all
// later ones. That is what the open windows hold, however far a flip has got.
func (s *Stacks) Suffixes(dst raw.Slice, state raw.Pointer) {
	st := (*stacks)(state)
	for i := 0; i < dst.Len; {
		run := s.queues.Run(&st.queue, i, dst.Len)
		s.accs.Slot.CopyAll(dst.From(i), run)
		i += run.Len
	}
	front, scanned, back := int(st.front), int(st.front+st.unscanned), int(st.front+st.middle)
	var later raw.Pointer
	for i := dst.Len - 1; i >= 0; i-- {
		if later != nil {
			s.accs.Ops.Merge(dst.At(i), later)
		}
		// A suffix has the later panes of its own part in it already, so it needs only the
		// first slot of the next part. A pane needs the slot after it.
		//
		//	| suffixes   | panes      : suffixes   | panes
		//	0            front        scanned      back
		previousIsSuffix := i < front || scanned < i && i < back
		if !previousIsSuffix {
			later = dst.At(i)
		}
	}
}

// PushSuffix adds a copy of a suffix to stacks that have only a front.
func (s *Stacks) PushSuffix(state, suffix raw.Pointer) {
	st := (*stacks)(state)
	s.accs.Slot.Copy(s.queues.Push(&st.queue), suffix)
	st.front++
}
