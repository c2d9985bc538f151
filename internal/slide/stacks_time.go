package slide

import (
	"github.com/sash/sash/internal/accum"
	"github.com/sash/sash/internal/raw"
	"github.com/sash/sash/internal/slab"
	"github.com/sash/sash/internal/timeline"
)

// timeStacks is the Slider that a time window drives Stacks through.
//
// Stacks cannot change a pane once later ones are merged with it. So each slot also
// keeps its pane as it came, and a pane out of order sends them all to a tree. That
// empties as the window slides on, while newer panes go to the stacks again.
type timeStacks struct {
	stacks *Stacks
	tree   *Tree
	accs   *accum.Store

	state     *raw.Type // the stacks' state, the tree's, and newest
	treeState uintptr
	newest    raw.Field[int64] // the start of the last pane pushed
	pane      uintptr          // in a slot
	start     raw.Field[int64] // in a slot

	cover []raw.Pointer // scratch
}

func newTimeStacks(accs *accum.Store, group *slab.Group) *timeStacks {
	slot, inSlot := raw.Struct(accs.Slot, accs.Slot, raw.TypeFor[int64]())
	s := &timeStacks{
		stacks: newStacks(accs, slot, raw.TypeFor[[0]byte](), group), tree: NewTree(accs, group), accs: accs,
		pane: inSlot[1], start: raw.Field[int64](inSlot[2]),
	}
	state, inState := raw.Struct(s.stacks.State(), s.tree.State(), raw.TypeFor[int64]())
	s.state, s.treeState, s.newest = state, inState[1], raw.Field[int64](inState[2])
	return s
}

func (s *timeStacks) State() *raw.Type { return s.state }

func (s *timeStacks) treeOf(state raw.Pointer) raw.Pointer { return raw.Offset(state, s.treeState) }

func (s *timeStacks) slot(state raw.Pointer, i int) raw.Pointer {
	return s.stacks.queues.At(&(*stacks)(state).queue, i)
}

func (s *timeStacks) Init(state raw.Pointer) {
	s.stacks.Init(state)
	s.tree.Init(s.treeOf(state))
	*s.newest.Of(state) = beforeAll
}

func (s *timeStacks) Release(state raw.Pointer) {
	s.stacks.Release(state)
	s.tree.Release(s.treeOf(state))
}

func (s *timeStacks) Push(state raw.Pointer, start int64, pane raw.Pointer) {
	if start <= *s.newest.Of(state) {
		s.moveToTree(state)
		s.tree.Push(s.treeOf(state), start, pane)
		return
	}
	slot := s.stacks.Push(state, pane)
	s.accs.Move(raw.Offset(slot, s.pane), pane)
	*s.start.Of(slot) = start
	*s.newest.Of(state) = start
}

func (s *timeStacks) moveToTree(state raw.Pointer) {
	n := s.stacks.Len(state)
	for i := range n {
		slot := s.slot(state, i)
		s.tree.Push(s.treeOf(state), *s.start.Of(slot), raw.Offset(slot, s.pane))
	}
	s.stacks.Drop(state, n)
}

func (s *timeStacks) Result(out, state, newest raw.Pointer) {
	cover := s.cover[:0]
	if !s.tree.isEmpty(s.treeOf(state)) {
		cover = s.tree.appendCover(cover, s.treeOf(state))
	}
	cover = s.stacks.AppendCover(cover, state)
	if newest != nil {
		cover = append(cover, newest)
	}
	s.accs.ResultOfAll(out, cover)
	s.cover = cover
}

func (s *timeStacks) DropBefore(state raw.Pointer, start int64) (oldest int64) {
	if !s.tree.isEmpty(s.treeOf(state)) {
		oldest = s.tree.DropBefore(s.treeOf(state), start)
		if oldest != timeline.None {
			return oldest
		}
	}
	n := 0
	for oldest = timeline.None; n < s.stacks.Len(state); n++ {
		if next := *s.start.Of(s.slot(state, n)); next >= start {
			oldest = next
			break
		}
	}
	if n > 0 {
		s.stacks.Drop(state, n)
	}
	return oldest
}

func (s *timeStacks) Oldest(state raw.Pointer) int64 {
	if !s.tree.isEmpty(s.treeOf(state)) || s.stacks.Len(state) == 0 {
		return s.tree.Oldest(s.treeOf(state))
	}
	return *s.start.Of(s.slot(state, 0))
}

func (s *timeStacks) AppendPanes(dst []timeline.Entry, state raw.Pointer) []timeline.Entry {
	dst = s.tree.AppendPanes(dst, s.treeOf(state))
	for i := range s.stacks.Len(state) {
		slot := s.slot(state, i)
		dst = append(dst, timeline.Entry{Time: *s.start.Of(slot), Value: raw.Offset(slot, s.pane)})
	}
	return dst
}

func (s *timeStacks) Relocate(state raw.Pointer) {
	s.stacks.Relocate(state)
	s.tree.Relocate(s.treeOf(state))
}
