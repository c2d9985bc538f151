package slide

import (
	"github.com/sash/sash/internal/accum"
	"github.com/sash/sash/internal/deque"
	"github.com/sash/sash/internal/fold"
	"github.com/sash/sash/internal/raw"
	"github.com/sash/sash/internal/slab"
)

// Stacks slides over flat accumulators in a few merges for each pane, however many
// panes a window has. Panes come at the back of a queue and leave at its front:
//
//	              |  front   |      middle      |   back   |
//	slots:        | suffixes | panes : suffixes |  panes   |
//	accumulators:            |------------ rest -----------|
//	                                            |-- back --|
//
// In the front, each slot holds a suffix: its own pane merged with all later ones of
// the front. The accumulator rest is the merge of all panes behind the front. So a
// window is the first slot merged with rest, and a pane leaves by losing its slot.
//
// When the front runs out, the panes behind it are scanned into suffixes, from the
// newest to the oldest, and become the new front. That is called a flip.
//
// The middle is empty unless a window is too long to flip in one step. Then, once
// half a window is in the back, that becomes the middle, and is scanned a little at
// a time while the front drains. The accumulator back is the merge of the panes that
// come meanwhile, and takes the place of rest at the flip.
type Stacks struct {
	accs   *accum.Store
	bulk   *fold.Bulk
	queues *deque.Store
	state  *raw.Type
	rest   uintptr // its offset in a state
	back   uintptr

	kept int // in a count window, the panes between two steps: one less than a window has
	step int // how many slots one step may scan
}

// stacks starts a key's state. The two accumulators follow it.
type stacks struct {
	queue     deque.Deque
	front     int32 // its length
	middle    int32 // its length
	unscanned int32 // how many of the middle's first slots still hold panes
}

// newStacks returns stacks whose slots are of the given type, which starts with an
// accumulator. A window that is never scanned in steps needs no back.
func newStacks(accs *accum.Store, slot, back *raw.Type, group *slab.Group) *Stacks {
	state, offsets := raw.Struct(raw.TypeFor[stacks](), accs.Slot, back)
	return &Stacks{
		accs: accs, bulk: accs.Ops.Loops(), queues: deque.NewStore(slot, group),
		state: state, rest: offsets[1], back: offsets[2],
	}
}

// State returns the type of a key's state.
func (s *Stacks) State() *raw.Type { return s.state }

// Init makes a state that is not in use an empty one.
func (s *Stacks) Init(state raw.Pointer) {
	*(*stacks)(state) = stacks{}
	s.accs.Init(s.restOf(state))
}

// Release drops all that a state holds, and ends its use.
func (s *Stacks) Release(state raw.Pointer) {
	s.Drop(state, s.Len(state))
	s.accs.Release(s.restOf(state))
}

// Len returns the number of panes.
func (s *Stacks) Len(state raw.Pointer) int { return (*stacks)(state).queue.Len() }

// Relocate lets the queue move to where its slab wants it.
func (s *Stacks) Relocate(state raw.Pointer) { s.queues.Relocate(&(*stacks)(state).queue) }

func (s *Stacks) restOf(state raw.Pointer) raw.Pointer { return raw.Offset(state, s.rest) }

// backOf returns the accumulator back, or nil while there is no middle.
func (s *Stacks) backOf(state raw.Pointer) raw.Pointer {
	if (*stacks)(state).middle == 0 {
		return nil
	}
	return raw.Offset(state, s.back)
}

// Push adds a copy of a pane at the back, and returns its slot. There is no middle.
func (s *Stacks) Push(state, pane raw.Pointer) (slot raw.Pointer) {
	slot = s.queues.Push(&(*stacks)(state).queue)
	s.accs.Slot.Copy(slot, pane)
	s.accs.Ops.Merge(s.restOf(state), pane)
	return slot
}

// AppendCover appends the accumulators whose merge is that of all panes.
func (s *Stacks) AppendCover(dst []raw.Pointer, state raw.Pointer) []raw.Pointer {
	st := (*stacks)(state)
	if st.front > 0 {
		dst = append(dst, s.queues.At(&st.queue, 0))
	}
	if st.queue.Len() > int(st.front) {
		dst = append(dst, s.restOf(state))
	}
	return dst
}

// Drop drops the n oldest panes.
func (s *Stacks) Drop(state raw.Pointer, n int) {
	st := (*stacks)(state)
	if n == st.queue.Len() { // nothing is left to flip for
		s.queues.Drop(&st.queue, n)
		s.dropMiddle(state)
		s.Init(state)
		return
	}
	for n > 0 {
		if st.front == 0 {
			s.flip(state)
		}
		dropped := min(n, int(st.front))
		s.queues.Drop(&st.queue, dropped)
		st.front -= int32(dropped)
		n -= dropped
	}
}

// flip makes a new front, of the middle if there is one and else of the back.
func (s *Stacks) flip(state raw.Pointer) {
	st := (*stacks)(state)
	if back := s.backOf(state); back != nil {
		s.accs.Slot.Copy(s.restOf(state), back)
		s.scanMiddle(st, int(st.unscanned))
		st.front = st.middle
		s.dropMiddle(state)
		return
	}
	s.accs.Reset(s.restOf(state))
	s.scan(st, 0, st.queue.Len(), nil)
	st.front = int32(st.queue.Len())
}

func (s *Stacks) dropMiddle(state raw.Pointer) {
	if back := s.backOf(state); back != nil {
		s.accs.Release(back)
		(*stacks)(state).middle = 0
	}
}

// scanMiddle turns the last n of the middle's unscanned panes into suffixes.
func (s *Stacks) scanMiddle(st *stacks, n int) {
	end := int(st.front + st.unscanned)
	var later raw.Pointer
	if st.unscanned < st.middle {
		later = s.queues.At(&st.queue, end)
	}
	s.scan(st, end-n, end, later)
	st.unscanned -= int32(n)
}

// scan turns the panes from index i up to j into suffixes that end with later.
func (s *Stacks) scan(st *stacks, i, j int, later raw.Pointer) {
	for j > i {
		run := s.queues.RunBefore(&st.queue, i, j)
		s.bulk.Suffix(run, later)
		later = run.Data
		j -= run.Len
	}
}
