package aggregate

import (
	"unsafe"

	"github.com/sash/sash/internal/kernel"
)

// These methods make Stats a fold.Bulk and a fold.Stepper.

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

func asTally[T kernel.Lane](acc *Tally) *tally[T] { return (*tally[T])(unsafe.Pointer(acc)) }

func tallies[T kernel.Lane](accs []Tally) []tally[T] {
	return unsafe.Slice((*tally[T])(unsafe.Pointer(unsafe.SliceData(accs))), len(accs))
}

func (s *stats[In, Out, T]) Panes(dst []Tally, step int, values []In, width, stride int) {
	panes := tallies[T](dst)
	if step == 1 && stride == 1 {
		for i, v := range values[:len(panes)] {
			p := &panes[i]
			p.count, p.of, p.floatSum = 1, folds[T]{0 + T(v), T(v), T(v)}, 0+float64(v)
		}
		return
	}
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

func (*stats[In, Out, T]) Slide(dst, old, ring, panes []Tally, running *Tally) {
	windows, suffixes, all, r := tallies[T](dst[:len(panes)]), tallies[T](old[:len(panes)]), tallies[T](panes), asTally[T](running)
	count, of, floatSum := r.count, r.of, r.floatSum
	for i := range all {
		p, w, suffix := &all[i], &windows[i], &suffixes[i]
		count, of, floatSum = count+p.count, of.merge(p.of), floatSum+p.floatSum
		w.count, w.of, w.floatSum = suffix.count+count, suffix.of.merge(of), suffix.floatSum+floatSum
	}
	r.count, r.of, r.floatSum = count, of, floatSum
	copy(ring, panes)
}

func (*stats[In, Out, T]) Fold(acc *Tally, panes []Tally) {
	all, t := tallies[T](panes), asTally[T](acc)
	count, of, floatSum := t.count, t.of, t.floatSum
	for i := range all {
		count, of, floatSum = count+all[i].count, of.merge(all[i].of), floatSum+all[i].floatSum
	}
	t.count, t.of, t.floatSum = count, of, floatSum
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

func (s *stats[In, Out, T]) Results(dst []Summary[Out], accs []Tally, step int) {
	for i := range dst {
		s.WriteResult(&dst[i], &accs[i*step])
	}
}

func (*stats[In, Out, T]) Step(out *Summary[Out], old, slot *Tally, accs []Tally, value In) {
	one, float := folds[T]{0 + T(value), T(value), T(value)}, 0+float64(value)
	all, suffix, pane := tallies[T](accs), asTally[T](old), asTally[T](slot)
	for i := range all {
		t := &all[i]
		t.count, t.of, t.floatSum = t.count+1, t.of.merge(one), t.floatSum+float
	}
	count, of, floatSum := suffix.count+all[0].count, suffix.of.merge(all[0].of), suffix.floatSum+all[0].floatSum
	pane.count, pane.of, pane.floatSum = 1, one, float
	out.Count, out.Sum, out.Min, out.Max, out.Mean = count, Out(of.sum), Out(of.min), Out(of.max), floatSum/float64(count)
}
