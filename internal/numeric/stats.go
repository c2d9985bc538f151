package numeric

import (
	"github.com/sash/sash/internal/fold"
	"github.com/sash/sash/internal/kernel"
	"github.com/sash/sash/internal/raw"
)

// tally is the accumulator of Stats, and must be laid out as aggregate.Tally is. It is too
// large for Go to keep in registers as a whole, so loops hold its three fields apart.
type tally[T kernel.Lane] struct {
	count    int64
	of       folds[T]
	floatSum float64 // for the mean, since an integer sum may wrap
}

type folds[T kernel.Lane] struct{ sum, min, max T }

// summary is the result of Stats. It must be laid out as aggregate.Summary is.
type summary[T kernel.Lane] struct {
	count         int64
	sum, min, max T
	mean          float64
}

// foldsOf returns the folds of one value. Adding it to zero turns −0 into +0, as a
// sum that starts from zero would.
func foldsOf[T kernel.Lane](v T) folds[T] { return folds[T]{0 + v, v, v} }

func (f folds[T]) merge(later folds[T]) folds[T] {
	return folds[T]{f.sum + later.sum, min(f.min, later.min), max(f.max, later.max)}
}

func (t *tally[T]) add(count int64, of folds[T], floatSum float64) {
	t.count += count
	t.of = t.of.merge(of)
	t.floatSum += floatSum
}

func (t *tally[T]) set(count int64, of folds[T], floatSum float64) {
	t.count = count
	t.of = of
	t.floatSum = floatSum
}

func (t *tally[T]) summarize(out *summary[T]) {
	out.count = t.count
	out.sum, out.min, out.max = t.of.sum, t.of.min, t.of.max
	out.mean = t.floatSum / float64(t.count)
}

//go:noinline
func statsOps[T kernel.Lane]() *fold.Ops {
	sums, minima, maxima := kernel.For[kernel.Sum, T](), kernel.For[kernel.Min, T](), kernel.For[kernel.Max, T]()
	empty := folds[T]{0, kernel.Identity[kernel.Min, T](), kernel.Identity[kernel.Max, T]()}

	ops := &fold.Ops{Types: fold.TypesOf[T, tally[T], summary[T]](), Flat: true}
	ops.Init = func(acc raw.Pointer) { (*tally[T])(acc).set(0, empty, 0) }
	ops.Result = func(out, acc raw.Pointer) { (*tally[T])(acc).summarize((*summary[T])(out)) }
	ops.Merge = func(acc, later raw.Pointer) {
		l := (*tally[T])(later)
		(*tally[T])(acc).add(l.count, l.of, l.floatSum)
	}
	ops.Add = func(acc raw.Pointer, untyped raw.Slice) {
		t, values := (*tally[T])(acc), raw.Values[T](untyped)
		if len(values) < shortRun {
			for _, v := range values {
				t.add(1, folds[T]{v, v, v}, float64(v))
			}
			return
		}
		of := folds[T]{sums.Fold(values), minima.Fold(values), maxima.Fold(values)}
		floatSum := float64(of.sum)
		mayWrap := float64(len(values))*max(-float64(of.min), float64(of.max)) >= 1<<62
		if mayWrap && !kernel.IsFloat[T]() {
			floatSum = kernel.Fold[kernel.Sum, float64](values)
		}
		t.add(int64(len(values)), of, floatSum)
	}
	ops.Scatter = func(accs []raw.Pointer, values raw.Slice) {
		for i, acc := range accs {
			v := *at[T](values, i)
			(*tally[T])(acc).add(1, folds[T]{v, v, v}, float64(v))
		}
	}
	ops.Bulk = statsBulk(ops.Loops(), empty)
	return ops
}

// statsBulk returns loops that keep a tally in registers.
//
//go:noinline
func statsBulk[T kernel.Lane](plain *fold.Bulk, empty folds[T]) *fold.Bulk {
	bulk := new(fold.Bulk)
	bulk.Panes = func(dst, untyped raw.Slice, width, stride int) {
		if width >= 2*shortRun {
			plain.Panes(dst, untyped, width, stride)
			return
		}
		values := raw.Values[T](untyped)
		for i := range dst.Len {
			pane := values[i*stride:][:width]
			of, floatSum := foldsOf(pane[0]), 0+float64(pane[0])
			for _, v := range pane[1:] {
				of = of.merge(folds[T]{v, v, v})
				floatSum += float64(v)
			}
			at[tally[T]](dst, i).set(int64(width), of, floatSum)
		}
	}
	bulk.Slide = func(windows, old, ring, panes raw.Pointer, n int, rest, back raw.Pointer) {
		results, suffixes, added := many[tally[T]](windows, n), many[tally[T]](old, n), many[tally[T]](panes, n)
		r := (*tally[T])(rest)
		count, of, floatSum := r.count, r.of, r.floatSum
		for i := range added {
			pane, suffix := &added[i], &suffixes[i]
			count += pane.count
			of = of.merge(pane.of)
			floatSum += pane.floatSum
			results[i].set(suffix.count+count, suffix.of.merge(of), suffix.floatSum+floatSum)
		}
		r.set(count, of, floatSum)
		if b := (*tally[T])(back); b != nil {
			count, of, floatSum = b.count, b.of, b.floatSum
			for i := range added {
				count += added[i].count
				of = of.merge(added[i].of)
				floatSum += added[i].floatSum
			}
			b.set(count, of, floatSum)
		}
		if n == 1 { // a wider copy would wait for the stores that have just made the pane
			(*tally[T])(ring).set(added[0].count, added[0].of, added[0].floatSum)
		} else {
			copy(many[tally[T]](ring, n), added)
		}
	}
	bulk.Suffix = func(accs raw.Slice, later raw.Pointer) {
		count, of, floatSum := int64(0), empty, 0.0
		if l := (*tally[T])(later); l != nil {
			count, of, floatSum = l.count, l.of, l.floatSum
		}
		for i := accs.Len - 1; i >= 0; i-- {
			t := at[tally[T]](accs, i)
			count += t.count
			of = t.of.merge(of)
			floatSum += t.floatSum
			t.set(count, of, floatSum)
		}
	}
	bulk.Results = func(out, accs raw.Slice) {
		for i := range out.Len {
			at[tally[T]](accs, i).summarize(at[summary[T]](out, i))
		}
	}
	return bulk
}
