package aggregate

import (
	"github.com/sash/sash/internal/fold"
	"github.com/sash/sash/internal/raw"
)

// Func builds an aggregator from plain functions: add folds one value into an
// accumulator, which starts as the zero Acc, and result reads it.
func Func[In, Acc, Out any](add func(acc *Acc, value In), result func(acc *Acc) Out) Aggregator[In, Acc, Out] {
	if add == nil || result == nil {
		return refuse[In, Acc, Out]("aggregate.Func: add or result is nil")
	}
	return newMaybeMergeable[In, Acc, Out](fold.Stateless("func", funcOps(add, result)), nil)
}

// MergeFunc is [Func] with a merge, which acts as [Mergeable]'s Merge does and
// must take the zero Acc as empty.
func MergeFunc[In, Acc, Out any](
	add func(acc *Acc, value In), merge func(acc, later *Acc), result func(acc *Acc) Out,
) Mergeable[In, Acc, Out] {
	if add == nil || merge == nil || result == nil {
		return refuse[In, Acc, Out]("aggregate.MergeFunc: add, merge or result is nil")
	}
	ops := funcOps(add, result)
	ops.Merge = func(acc, later raw.Pointer) { merge((*Acc)(acc), (*Acc)(later)) }
	return newBuiltin[In, Acc, Out](fold.Stateless("merge func", ops), nil)
}

// funcOps returns operations that call a user's functions, with no method between.
//
//go:noinline
func funcOps[In, Acc, Out any](add func(*Acc, In), result func(*Acc) Out) *fold.Ops {
	ops := &fold.Ops{Types: fold.TypesOf[In, Acc, Out]()}
	ops.Flat = !ops.Acc.HasPointers()
	ops.Init = func(acc raw.Pointer) {
		var zero Acc
		*(*Acc)(acc) = zero
	}
	ops.Add = func(acc raw.Pointer, values raw.Slice) {
		for _, value := range raw.Values[In](values) {
			add((*Acc)(acc), value)
		}
	}
	ops.Scatter = func(accs []raw.Pointer, values raw.Slice) {
		for i, value := range raw.Values[In](values) {
			add((*Acc)(accs[i]), value)
		}
	}
	ops.Result = func(out, acc raw.Pointer) { *(*Out)(out) = result((*Acc)(acc)) }
	return ops
}
