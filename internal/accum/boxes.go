package accum

import (
	"math/bits"

	"github.com/sash/sash/internal/fold"
	"github.com/sash/sash/internal/raw"
	"github.com/sash/sash/internal/slab"
)

// handle is the slot of an accumulator that is not flat.
type handle struct {
	box raw.Pointer // nil if the slot is empty
	// values is how many the box holds. An empty slot remembers how many it held
	// last, since it is likely to need as many again.
	values int64
}

func (h *handle) held() int64 {
	if h.box == nil {
		return 0
	}
	return h.values
}

// An accumulator keeps its capacity when it is emptied, and only its aggregator
// knows how much that is. So a box is judged by the most values that it has held,
// which puts it in a size class: 0 for under 8 values, and one more for each doubling.
func classOf(values int64) int { return bits.Len64(uint64(values) / 8) }

// capacityOf returns the fewest values of a class.
func capacityOf(class int) int64 {
	if class == 0 {
		return 1
	}
	return 4 << class
}

// maxExcess is how many classes larger than its contents a box may be. One that is
// larger still goes to the garbage collector. Otherwise a busy key would leave one
// large box after another to the quiet ones.
const maxExcess = 3

// boxes hands out boxes, and keeps the empty ones for reuse. A box is an accumulator,
// followed by its class.
type boxes struct {
	ops    *fold.Ops
	box    *raw.Type
	class  raw.Field[int]
	spares []*slab.Spares // by class
	group  *slab.Group
	inUse  *slab.Room // the group's
	peak   int64      // the most values that were ever in use
}

func newBoxes(ops *fold.Ops, group *slab.Group) *boxes {
	box, offsets := raw.Struct(ops.Acc, raw.TypeFor[int]())
	return &boxes{ops: ops, box: box, class: raw.Field[int](offsets[1]), group: group, inUse: &group.InUse}
}

// open returns the slot's box, for n more values.
func (b *boxes) open(h *handle, n int64) raw.Pointer {
	if h.box == nil {
		b.takeNearest(h, classOf(max(h.values, n)))
	}
	h.values += n
	b.inUse.Values += n
	return h.box
}

// takeNearest gives an empty slot the spare box that is nearest to a guess at its
// class: a larger one if there is any, and else a smaller one.
func (b *boxes) takeNearest(h *handle, guess int) {
	h.values = 0
	for class := guess; class < len(b.spares) && h.box == nil; class++ {
		h.box = b.spares[class].Take()
		// A quiet key may keep a large box for ever. So once the boxes in use have more room
		// than was ever needed, one that is far too large goes to the garbage collector.
		if class > guess+maxExcess && b.inUse.Capacity+capacityOf(class) > b.peak {
			h.box = nil
		}
	}
	for class := min(guess, len(b.spares)) - 1; class >= 0 && h.box == nil; class-- {
		h.box = b.spares[class].Take()
	}
	if h.box == nil {
		h.box = b.newBox()
	}
	b.inUse.Capacity += capacityOf(*b.class.Of(h.box))
}

// reserve gives an empty slot a box for just n values. Taking one of another class
// would leave that class short, so the two would never stop allocating.
func (b *boxes) reserve(h *handle, n int64) {
	*h = handle{box: b.sparesOf(classOf(n)).Take()}
	if h.box == nil {
		h.box = b.newBox()
	}
	b.inUse.Capacity += capacityOf(*b.class.Of(h.box))
}

func (b *boxes) newBox() raw.Pointer {
	box := b.box.New()
	b.ops.Init(box)
	return box
}

// release empties a slot.
func (b *boxes) release(h *handle) {
	if h.box == nil {
		return
	}
	if class := b.noteClass(h); class <= classOf(h.values)+maxExcess {
		b.ops.Init(h.box)
		b.sparesOf(class).Put(h.box)
	}
	b.inUse.Capacity -= capacityOf(*b.class.Of(h.box))
	b.inUse.Values -= h.values
	h.box = nil
}

// shrink notes that n values have been retracted. If that leaves the box far too
// large, the rest move to a new one.
func (b *boxes) shrink(h *handle, n int64) {
	class := b.noteClass(h)
	n = min(n, h.values)
	h.values -= n
	b.inUse.Values -= n
	if class > classOf(h.values)+maxExcess {
		smaller := b.newBox()
		b.ops.Merge(smaller, h.box)
		h.box = smaller
		b.inUse.Capacity += capacityOf(0) - capacityOf(class)
	}
}

// noteClass raises the class of a slot's box to that of its contents, and returns it.
func (b *boxes) noteClass(h *handle) int {
	class := b.class.Of(h.box)
	b.inUse.Capacity -= capacityOf(*class)
	*class = max(*class, classOf(h.values))
	b.inUse.Capacity += capacityOf(*class)
	b.peak = max(b.peak, b.inUse.Values)
	return *class
}

func (b *boxes) sparesOf(class int) *slab.Spares {
	for len(b.spares) <= class {
		b.spares = append(b.spares, slab.NewSpares(b.group, capacityOf(len(b.spares))))
	}
	return b.spares[class]
}
