// Package accum keeps accumulators in slots that engines may move about.
//
// A flat accumulator is its own slot. Any other must stay where it is, and may
// grow: it lives in a box on the heap, and its slot holds a handle. An empty slot
// has no box, and boxes are reused by size, so memory follows the values held.
package accum

import (
	"github.com/sash/sash/internal/fold"
	"github.com/sash/sash/internal/raw"
	"github.com/sash/sash/internal/slab"
)

// Store works on the slots of one aggregator. It belongs to one goroutine.
//
// A slot is in use from Init or Move until Release. Between uses it holds no pointer.
type Store struct {
	Ops  *fold.Ops
	Slot *raw.Type

	// These are those of Ops, for slots. If accumulators are flat they are the very same.
	Add     func(slot raw.Pointer, values raw.Slice)
	Scatter func(slots []raw.Pointer, values raw.Slice)
	Merge   func(slot, later raw.Pointer)
	Result  func(out, slot raw.Pointer)

	empty   raw.Pointer // an accumulator with no values, which never changes
	boxes   *boxes      // nil if accumulators are flat
	scratch raw.Pointer // an empty slot, for Result
	targets []raw.Pointer
}

// NewStore returns a store for the accumulators of ops.
func NewStore(ops *fold.Ops, group *slab.Group) *Store {
	s := &Store{Ops: ops, Slot: ops.Acc, empty: ops.Acc.New()}
	ops.Init(s.empty)
	s.Add, s.Scatter, s.Merge, s.Result = ops.Add, ops.Scatter, ops.Merge, ops.Result
	if !ops.Flat {
		s.Add, s.Scatter, s.Merge, s.Result = s.addToBox, s.scatterToBoxes, s.mergeBoxes, s.resultOfBox
		s.Slot = raw.TypeFor[handle]()
		s.boxes = newBoxes(ops, group)
	}
	s.scratch = s.NewSlot()
	return s
}

// NewSlot allocates an empty slot.
func (s *Store) NewSlot() raw.Pointer {
	slot := s.Slot.New()
	s.Init(slot)
	return slot
}

// NewDetached allocates a slot whose accumulator the caller may change through Peek.
// It needs no Release: the garbage collector takes it whole.
func (s *Store) NewDetached() raw.Pointer {
	if s.boxes == nil {
		return s.NewSlot()
	}
	return raw.Pointer(&handle{box: s.boxes.newBox()})
}

// Init makes a slot that is not in use an empty one.
func (s *Store) Init(slot raw.Pointer) {
	if s.boxes == nil {
		s.Slot.Copy(slot, s.empty)
	} else {
		*(*handle)(slot) = handle{}
	}
}

// Reset empties a slot.
func (s *Store) Reset(slot raw.Pointer) {
	if s.boxes == nil {
		s.Slot.Copy(slot, s.empty)
	} else {
		s.boxes.release((*handle)(slot))
	}
}

// Release ends the use of a slot.
func (s *Store) Release(slot raw.Pointer) {
	if s.boxes == nil {
		s.Slot.Forget(s.Slot.One(slot))
	} else {
		s.boxes.release((*handle)(slot))
	}
}

// Move gives the values of src to dst, which is empty or not in use, and empties src.
func (s *Store) Move(dst, src raw.Pointer) {
	if s.boxes == nil {
		s.Slot.Copy(dst, src)
		s.Slot.Copy(src, s.empty)
	} else {
		*(*handle)(dst) = *(*handle)(src)
		(*handle)(src).box = nil
	}
}

// Values returns about how many values a slot holds, or 0 if its size does not
// depend on that.
func (s *Store) Values(slot raw.Pointer) int64 {
	if s.boxes == nil {
		return 0
	}
	return (*handle)(slot).held()
}

// Fit moves the values of a slot out of a box that is far too large for them, if they can be merged.
func (s *Store) Fit(slot raw.Pointer) {
	if s.boxes != nil && s.Ops.Merge != nil && (*handle)(slot).box != nil {
		s.boxes.shrink((*handle)(slot), 0)
	}
}

// WasLarge reports whether an empty slot last held too many values for a box of any size to do.
func (s *Store) WasLarge(slot raw.Pointer) bool {
	return s.boxes != nil && classOf((*handle)(slot).values) > maxExcess
}

// Peek returns the accumulator of a slot, for reading.
func (s *Store) Peek(slot raw.Pointer) raw.Pointer {
	switch {
	case s.boxes == nil:
		return slot
	case (*handle)(slot).box == nil:
		return s.empty
	}
	return (*handle)(slot).box
}

// Open returns the accumulator of a slot, for the caller to add n values to.
func (s *Store) Open(slot raw.Pointer, n int64) raw.Pointer {
	if s.boxes == nil {
		return slot
	}
	return s.boxes.open((*handle)(slot), n)
}

func (s *Store) addToBox(slot raw.Pointer, values raw.Slice) {
	s.Ops.Add(s.boxes.open((*handle)(slot), int64(values.Len)), values)
}

func (s *Store) scatterToBoxes(slots []raw.Pointer, values raw.Slice) {
	s.targets = s.targets[:0]
	for _, slot := range slots {
		s.targets = append(s.targets, s.boxes.open((*handle)(slot), 1))
	}
	s.Ops.Scatter(s.targets, values)
	clear(s.targets)
}

func (s *Store) resultOfBox(out, slot raw.Pointer) { s.Ops.Result(out, s.Peek(slot)) }

func (s *Store) mergeBoxes(slot, later raw.Pointer) {
	s.Ops.Merge(s.Open(slot, s.Values(later)), s.Peek(later))
}

// Retract takes the values of the slot part out of slot again.
func (s *Store) Retract(slot, part raw.Pointer) {
	s.Ops.Retract(s.Open(slot, 0), s.Peek(part))
	if s.boxes != nil {
		s.boxes.shrink((*handle)(slot), s.Values(part))
	}
}

// MergeAll sets a slot that is not in use to the merge of others, in order.
func (s *Store) MergeAll(slot raw.Pointer, others []raw.Pointer) {
	switch {
	case len(others) == 0:
		s.Init(slot)
	case s.boxes == nil:
		s.Slot.Copy(slot, others[0])
		others = others[1:]
	default:
		var n int64
		for _, other := range others {
			n += s.Values(other)
		}
		s.boxes.reserve((*handle)(slot), n)
	}
	for _, other := range others {
		s.Merge(slot, other)
	}
}

// ResultOfAll sets out to the result of at least one slot, merged in order.
func (s *Store) ResultOfAll(out raw.Pointer, slots []raw.Pointer) {
	if len(slots) == 1 {
		s.Result(out, slots[0])
		return
	}
	s.MergeAll(s.scratch, slots)
	s.Result(out, s.scratch)
	s.Release(s.scratch)
}
