package numeric

import (
	"github.com/sash/sash/internal/fold"
	"github.com/sash/sash/internal/kernel"
	"github.com/sash/sash/internal/raw"
)

// Count returns the aggregator that counts values of any type.
//
//go:noinline
func Count(in *raw.Type) fold.Aggregator { // inlined, it would be compiled by every user
	ops := &fold.Ops{Types: fold.Types{In: in, Acc: raw.TypeFor[int64](), Out: raw.TypeFor[int64]()}, Flat: true}
	ops.Init = func(acc raw.Pointer) { *(*int64)(acc) = 0 }
	ops.Add = func(acc raw.Pointer, values raw.Slice) { *(*int64)(acc) += int64(values.Len) }
	ops.Merge = func(acc, later raw.Pointer) { *(*int64)(acc) += *(*int64)(later) }
	ops.Result = func(out, acc raw.Pointer) { *(*int64)(out) = *(*int64)(acc) }
	ops.Scatter = func(accs []raw.Pointer, _ raw.Slice) {
		for _, acc := range accs {
			*(*int64)(acc)++
		}
	}
	ops.Uncounted = &fold.Uncounted{Ops: nothing(in), Finish: func(results raw.Slice, sizes fold.Sizes) {
		for i := range results.Len {
			*at[int64](results, i) = sizes.At(i)
		}
	}}
	return fold.Stateless("count", ops)
}

// nothing returns the operations of an accumulator that has no size.
func nothing(in *raw.Type) *fold.Ops {
	return &fold.Ops{
		Types:   fold.Types{In: in, Acc: raw.TypeFor[struct{}](), Out: raw.TypeFor[int64]()},
		Flat:    true,
		Init:    func(raw.Pointer) {},
		Add:     func(raw.Pointer, raw.Slice) {},
		Scatter: func([]raw.Pointer, raw.Slice) {},
		Merge:   func(_, _ raw.Pointer) {},
		Result:  func(_, _ raw.Pointer) {},
		Bulk:    &fold.Bulk{Panes: func(_, _ raw.Slice, _, _ int) {}, Results: func(_, _ raw.Slice) {}},
	}
}

// total is the accumulator of Mean. It must be laid out as aggregate.Total is.
type total struct {
	count int64
	sum   float64
}

const totalSumOffset = 8

func meanOps() *fold.Ops {
	sum := reduceOps[float64, kernel.Sum]()
	ops := &fold.Ops{Types: fold.TypesOf[float64, total, float64](), Flat: true}
	ops.Init = func(acc raw.Pointer) { *(*total)(acc) = total{} }
	ops.Add = func(acc raw.Pointer, values raw.Slice) {
		(*total)(acc).count += int64(values.Len)
		sum.Add(raw.Offset(acc, totalSumOffset), values)
	}
	ops.Merge = func(acc, later raw.Pointer) {
		(*total)(acc).count += (*total)(later).count
		(*total)(acc).sum += (*total)(later).sum
	}
	ops.Result = func(out, acc raw.Pointer) { *(*float64)(out) = (*total)(acc).sum / float64((*total)(acc).count) }
	ops.Scatter = func(accs []raw.Pointer, values raw.Slice) {
		for i, acc := range accs {
			(*total)(acc).count++
			(*total)(acc).sum += *at[float64](values, i)
		}
	}
	ops.Uncounted = &fold.Uncounted{Ops: sum, AccOffset: totalSumOffset, Finish: divide}

	slideSum := *(*func(*fold.Cursor, float64) (float64, bool))(sum.Bulk.Adders.Slide)
	slideMean := func(c *fold.Cursor, v float64) (float64, bool) {
		if c.At == c.End {
			return fold.Refill[float64, float64](c, v)
		}
		window, _ := slideSum(c, v)
		return window / c.Size, true
	}
	sum.Bulk.Adders.Slide = raw.Pointer(&slideMean)
	return ops
}

// divide turns the sums of windows into their means.
func divide(sums raw.Slice, sizes fold.Sizes) {
	for i := range sums.Len {
		if sizes.At(i) == sizes.Limit && sums.Stride == 8 && sums.Len-i >= shortRun {
			kernel.Divide(raw.Values[float64](sums.From(i)), float64(sizes.Limit))
			return
		}
		*at[float64](sums, i) /= float64(sizes.At(i))
	}
}
