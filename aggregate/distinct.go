package aggregate

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/sash/sash/internal/fold"
	"github.com/sash/sash/internal/keyhash"
)

// Distinct is the exact number of different values. It keeps each of them:
// [ApproxDistinct] bounds the memory instead. Values are compared as a map's
// keys are, except that all NaNs are one value.
func Distinct[T comparable]() Mergeable[T, Multiset[T], int64] {
	return &distinct[T]{newTallier[T]("distinct")}
}

// Top is the n most frequent values with their exact counts, in a new slice: the
// most frequent first, and equally frequent ones in ascending order. It keeps
// every different value, as [Distinct] does.
func Top[T cmp.Ordered](n int) Mergeable[T, Multiset[T], []Frequency[T]] {
	if n < 1 {
		return refuse[T, Multiset[T], []Frequency[T]]("aggregate.Top: n is %d, want at least 1", n)
	}
	return &top[T]{newTallier[T](named(fmt.Sprintf("top(%d)", n))), n}
}

// tallier is all but the result of an aggregator over a Multiset.
type tallier[T comparable] struct {
	named
	hasher *keyhash.Hasher[T]
}

func newTallier[T comparable](name named) tallier[T] { return tallier[T]{name, new(keyhash.New[T]())} }

func (*tallier[T]) Traits() fold.Traits   { return fold.Traits{Retracts: true, Unbounded: true} }
func (*tallier[T]) Init(acc *Multiset[T]) { acc.reset() }

func (t *tallier[T]) Add(acc *Multiset[T], values []T) {
	for _, v := range values {
		acc.add(t.hasher, v, 1)
	}
}

func (t *tallier[T]) Scatter(accs []*Multiset[T], values []T) {
	for i, acc := range accs {
		acc.add(t.hasher, values[i], 1)
	}
}

func (t *tallier[T]) Retract(acc *Multiset[T], values []T) {
	for _, v := range values {
		acc.remove(t.hasher, v)
	}
}

func (t *tallier[T]) Merge(acc, later *Multiset[T]) {
	if len(acc.Entries) == 0 {
		acc.reset()
		acc.Entries = append(acc.Entries, later.Entries...)
		return
	}
	for _, e := range later.Entries {
		acc.add(t.hasher, e.Value, e.Count)
	}
}

type distinct[T comparable] struct{ tallier[T] }

func (*distinct[T]) Result(acc *Multiset[T]) int64 { return int64(len(acc.Entries)) }

type top[T cmp.Ordered] struct {
	tallier[T]
	n int
}

// Result gathers candidates, and whenever they are twice as many as it needs,
// keeps the better half. The worst of those turns most later entries away.
func (t *top[T]) Result(acc *Multiset[T]) []Frequency[T] {
	n := min(t.n, len(acc.Entries))
	best, cut := make([]Frequency[T], 0, min(2*n, len(acc.Entries))), false
	for _, e := range acc.Entries {
		if cut && (e.Count < best[n-1].Count || byFrequency(e, best[n-1]) > 0) {
			continue
		}
		if best = append(best, e); len(best) == 2*n {
			slices.SortFunc(best, byFrequency)
			best, cut = best[:n], true
		}
	}
	slices.SortFunc(best, byFrequency)
	return slices.Delete(best, n, len(best))
}

func byFrequency[T cmp.Ordered](a, b Frequency[T]) int {
	if a.Count != b.Count {
		return cmp.Compare(b.Count, a.Count)
	}
	return cmp.Compare(a.Value, b.Value)
}
