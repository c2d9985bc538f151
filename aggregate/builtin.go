package aggregate

import (
	"fmt"

	"github.com/sash/sash/internal/fold"
	"github.com/sash/sash/internal/raw"
)

// builtin is the typed front of an aggregator whose operations are compiled once, in
// the library. Engines take those through Untyped, and never call the other methods.
type builtin[In, Acc, Out any] struct{ shared *fold.Shared }

// newBuiltin returns the front of an aggregator that has Merge. If err is not nil, the
// front carries it to the constructor of a window, and panics with it if it is called.
func newBuiltin[In, Acc, Out any](agg fold.Aggregator, err error) *builtin[In, Acc, Out] {
	return &builtin[In, Acc, Out]{fold.Share(agg, err)}
}

// refuse stands in for an aggregator that was given a bad parameter.
func refuse[In, Acc, Out any](format string, args ...any) Mergeable[In, Acc, Out] {
	return newBuiltin[In, Acc, Out](fold.Aggregator{}, fmt.Errorf(format, args...))
}

func (b *builtin[In, Acc, Out]) Untyped() (fold.Aggregator, error) { return b.shared.Untyped() }
func (b *builtin[In, Acc, Out]) String() string                    { return b.shared.Name() }
func (b *builtin[In, Acc, Out]) Init(acc *Acc)                     { b.shared.Ops().Init(raw.Pointer(acc)) }

func (b *builtin[In, Acc, Out]) Add(acc *Acc, values []In) {
	b.shared.Add(raw.Pointer(acc), raw.SliceOf(values))
}

func (b *builtin[In, Acc, Out]) Merge(acc, later *Acc) {
	b.shared.Ops().Merge(raw.Pointer(acc), raw.Pointer(later))
}

func (b *builtin[In, Acc, Out]) Result(acc *Acc) (result Out) {
	b.shared.Result(raw.Borrow(raw.Pointer(&result)), raw.Pointer(acc))
	return result
}

// withoutMerge is the methods of a builtin, but for Merge.
type withoutMerge[In, Acc, Out any] interface {
	Aggregator[In, Acc, Out]
	fold.Builtin
	fmt.Stringer
}

// newMaybeMergeable is newBuiltin for an aggregator that may have no Merge. Its front
// then has none either.
func newMaybeMergeable[In, Acc, Out any](agg fold.Aggregator, err error) Aggregator[In, Acc, Out] {
	b := newBuiltin[In, Acc, Out](agg, err)
	if err != nil || b.shared.Ops().Merge != nil {
		return b
	}
	return &struct{ withoutMerge[In, Acc, Out] }{b}
}

// named gives an aggregator the name that snapshots know it by, which must not change.
type named string

func (n named) String() string { return string(n) }

// fixedSize gives an aggregator the method of [FixedSizer].
type fixedSize struct{}

func (fixedSize) FixedSize() bool { return true }
