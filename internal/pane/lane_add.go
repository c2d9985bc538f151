package pane

import (
	"unsafe"

	"github.com/sash/sash/internal/kernel"
)

// A tip takes the values before the one that ends a pane or, where each value
// is a pane, the one that ends a chunk. That value goes the long way,
// except in a short ring, where it comes too often.

// Adder must not be inlined: the calls inside its closures would then not be.
//
//go:noinline
func (l *lane[In, Out, T, O]) Adder(c *Cell[uint64]) func(*Tip, In) (Out, bool) {
	if !l.eachFires() {
		return func(tip *Tip, v In) (Out, bool) {
			if tip.at == tip.end {
				return l.addAndRefill(c, tip, v)
			}
			open := (*T)(unsafe.Pointer(&tip.folds))
			*open = kernel.Combine[O](*open, T(v))
			tip.at++
			return 0, false
		}
	}
	mean, size := l.mean, T(l.Size)
	if l.single && l.half < 3*fewValues {
		return func(tip *Tip, v In) (Out, bool) {
			if tip.end == 0 {
				return l.addAndRefill(c, tip, v)
			}
			rest, slots, at := (*T)(unsafe.Pointer(&tip.folds)), *(*[]T)(unsafe.Pointer(&tip.slots)), tip.at
			*rest = kernel.Combine[O](*rest, T(v))
			fold := kernel.Combine[O](slots[at+tip.lead], *rest)
			if tip.at, slots[at] = at+1, T(v); at == tip.end {
				kernel.Suffix[O](slots[:at], T(v))
				*rest, tip.at, tip.start = slots[at+1], 0, tip.start-int64(at+1)
			}
			if kernel.IsFloat[T]() && mean {
				fold /= size
			}
			return Out(fold), true
		}
	}
	return func(tip *Tip, v In) (Out, bool) {
		at := tip.at
		if at == tip.end {
			return l.addAndRefill(c, tip, v)
		}
		f, slot := (*[2]T)(unsafe.Pointer(&tip.folds)), unsafe.Pointer(&tip.slots[at])
		rest := kernel.Combine[O](f[running], T(v))
		fold := kernel.Combine[O](*(*T)(unsafe.Add(slot, 8*tip.lead)), rest)
		f[running], f[filled] = rest, kernel.Combine[O](f[filled], T(v))
		tip.at, *(*T)(slot) = at+1, T(v)
		if kernel.IsFloat[T]() && mean {
			fold /= size
		}
		return Out(fold), true
	}
}

func (l *lane[In, Out, T, O]) addAndRefill(cell *Cell[uint64], tip *Tip, v In) (out Out, fires bool) {
	l.Settle(cell, tip)
	c := typed[T](cell)
	if fill[O](c, T(v)) {
		var fold T
		fold, fires = l.closePane(c)
		if fires {
			out = l.finish(fold, c.End-int64(c.Left))
		}
	}
	switch f := (*[2]T)(unsafe.Pointer(&tip.folds)); {
	case !l.eachFires():
		f[0], tip.end = c.Open, int(c.Left)-1
	case !l.mean || c.End > int64(l.Size): // until then, each mean has its own divisor
		h := l.heads.At(c.Ring)
		tip.slots = unsafe.Slice((*uint64)(unsafe.Pointer(&l.pool.slots(h.current)[0])), h.end+1)
		*f, tip.lead = h.folds, l.lead
		tip.start, tip.at, tip.end = int64(h.at), int(h.at), int(h.end)-1
	}
	return out, fires
}

func (l *lane[In, Out, T, O]) Settle(cell *Cell[uint64], tip *Tip) {
	switch c, f := typed[T](cell), (*[2]T)(unsafe.Pointer(&tip.folds)); {
	case int64(tip.at) == tip.start:
	case l.eachFires():
		h := l.heads.At(c.Ring)
		h.folds, h.at = *f, int32(tip.at)
		c.End += int64(tip.at) - tip.start
	default:
		c.Open, c.Left = f[0], c.Left-uint32(tip.at)
	}
	tip.start, tip.at, tip.end = 0, 0, 0
}
