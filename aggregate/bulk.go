package aggregate

import (
	"unsafe"

	"github.com/sash/sash/internal/kernel"
)

// These methods make the plainest aggregators a fold.Bulk.

func words[T kernel.Lane, W ~uint64 | ~int64](accs []W) []T {
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(accs))), len(accs))
}

func slideWords[O kernel.Op, T kernel.Lane, W ~uint64 | ~int64](dst, old, ring, panes []W, folds *[2]W) {
	f := words[T](folds[:])
	f[0], f[1] = kernel.Slide[O](words[T](dst), words[T](old), words[T](ring), words[T](panes), f[0], f[1])
}

func (r *reduce[In, Out, T, O]) Panes(dst []Word, step int, values []In, width, stride int) {
	panes, identity := words[T](dst), kernel.Identity[O, T]()
	if lanes, ok := kernel.View[T](values); ok && step == 1 && len(dst) >= shortRun {
		r.kernels.Folds(panes, lanes, width, stride)
		return
	}
	for i, at := 0, 0; i < len(panes); i, at = i+step, at+stride {
		panes[i] = r.fold(identity, values[at:at+width])
	}
}

func (*reduce[In, Out, T, O]) Slide(dst, old, ring, panes []Word, folds *[2]Word) {
	slideWords[O, T](dst, old, ring, panes, folds)
}

func (*reduce[In, Out, T, O]) Suffix(accs []Word) {
	kernel.Suffix[O](words[T](accs), kernel.Identity[O, T]())
}

func (*reduce[In, Out, T, O]) Results(dst []Out, accs []Word, step int) {
	for i := range dst {
		dst[i] = Out(*as[T](&accs[i*step]))
	}
}

func (*count[T]) Panes(dst []int64, step int, _ []T, width, _ int) {
	for i := 0; i < len(dst); i += step {
		dst[i] = int64(width)
	}
}

func (*count[T]) Slide(dst, old, ring, panes []int64, folds *[2]int64) {
	slideWords[kernel.Sum, int64](dst, old, ring, panes, folds)
}

func (*count[T]) Suffix(accs []int64) { kernel.Suffix[kernel.Sum](accs, 0) }

func (*count[T]) Results(dst, accs []int64, step int) {
	for i := range dst {
		dst[i] = accs[i*step]
	}
}

// tally is a Tally by its true types. It is too large for Go to keep in
// registers as a whole, so the loops take it in three parts.
type tally[T kernel.Lane] struct {
	count    int64
	of       folds[T]
	floatSum float64
}

type folds[T kernel.Lane] struct{ sum, min, max T }

func (f folds[T]) merge(g folds[T]) folds[T] {
	return folds[T]{f.sum + g.sum, min(f.min, g.min), max(f.max, g.max)}
}

func tallies[T kernel.Lane](accs []Tally) []tally[T] {
	return unsafe.Slice((*tally[T])(unsafe.Pointer(unsafe.SliceData(accs))), len(accs))
}

func (s *stats[In, Out, T]) Panes(dst []Tally, step int, values []In, width, stride int) {
	panes := tallies[T](dst)
	for i, at := 0, 0; i < len(dst); i, at = i+step, at+stride {
		if width >= 2*shortRun {
			s.Init(&dst[i])
			s.Add(&dst[i], values[at:at+width])
			continue
		}
		v := T(values[at])
		of, floatSum := folds[T]{0 + v, v, v}, 0+float64(v) // adding to zero turns −0 into +0
		for _, v := range values[at+1 : at+width] {
			of, floatSum = of.merge(folds[T]{T(v), T(v), T(v)}), floatSum+float64(v)
		}
		p := &panes[i]
		p.count, p.of, p.floatSum = int64(width), of, floatSum
	}
}

func (*stats[In, Out, T]) Slide(dst, old, ring, panes []Tally, folds *[2]Tally) {
	windows, suffixes, slots := tallies[T](dst[:len(panes)]), tallies[T](old[:len(panes)]), tallies[T](ring[:len(panes)])
	a, b := &tallies[T](folds[:])[0], &tallies[T](folds[:])[1]
	for i := range panes {
		p, w, suffix, slot := &tallies[T](panes)[i], &windows[i], &suffixes[i], &slots[i]
		count, of, floatSum := p.count, p.of, p.floatSum
		a.count, a.of, a.floatSum = a.count+count, a.of.merge(of), a.floatSum+floatSum
		b.count, b.of, b.floatSum = b.count+count, b.of.merge(of), b.floatSum+floatSum
		w.count, w.of, w.floatSum = suffix.count+a.count, suffix.of.merge(a.of), suffix.floatSum+a.floatSum
		slot.count, slot.of, slot.floatSum = count, of, floatSum
	}
}

func (*stats[In, Out, T]) Suffix(accs []Tally) {
	all := tallies[T](accs)
	last := &all[len(all)-1]
	count, of, floatSum := last.count, last.of, last.floatSum
	for i := len(all) - 2; i >= 0; i-- {
		t := &all[i]
		count, of, floatSum = t.count+count, t.of.merge(of), t.floatSum+floatSum
		t.count, t.of, t.floatSum = count, of, floatSum
	}
}

func (*stats[In, Out, T]) Results(dst []Summary[Out], accs []Tally, step int) {
	all := tallies[T](accs)
	for i := range dst {
		s, t := &dst[i], &all[i*step]
		s.Count, s.Sum, s.Min, s.Max, s.Mean = t.count, Out(t.of.sum), Out(t.of.min), Out(t.of.max), t.floatSum/float64(t.count)
	}
}

func (f *mergingField[In, Part, Acc, Out]) Panes(dst []Acc, step int, values []In, width, stride int) {
	if stride > stagedValues/2 {
		for i, at := 0, 0; i < len(dst); i, at = i+step, at+stride {
			f.ops.Reset(&dst[i])
			f.Add(&dst[i], values[at:at+width])
		}
		return
	}
	for most := stagedValues / stride; len(dst) > 0; {
		panes := min(most, (len(dst)+step-1)/step)
		n := min(len(dst), panes*step)
		f.project(values[:(panes-1)*stride+width], func(parts []Part) { f.ops.Bulk.Panes(dst[:n], step, parts, width, stride) })
		dst, values = dst[n:], values[min(len(values), panes*stride):]
	}
}

func (f *mergingField[In, Part, Acc, Out]) Slide(dst, old, ring, panes []Acc, folds *[2]Acc) {
	f.ops.Bulk.Slide(dst, old, ring, panes, folds)
}

func (f *mergingField[In, Part, Acc, Out]) Suffix(accs []Acc) { f.ops.Bulk.Suffix(accs) }

func (f *mergingField[In, Part, Acc, Out]) Results(dst []Out, accs []Acc, step int) {
	f.ops.Bulk.Results(dst, accs, step)
}
