package aggregate

import "cmp"

// MinBy is the value with the least key. Of equal keys the first to arrive wins,
// and a NaN wins over any number.
func MinBy[T any, K cmp.Ordered](key func(T) K) Mergeable[T, Pick[T, K], T] {
	return newPicker[least]("MinBy", "min by", key)
}

// MaxBy is the value with the greatest key. Of equal keys the first to arrive
// wins, and a NaN wins over any number.
func MaxBy[T any, K cmp.Ordered](key func(T) K) Mergeable[T, Pick[T, K], T] {
	return newPicker[greatest]("MaxBy", "max by", key)
}

// Earliest is the value with the earliest time, such as a window.Time. Of equal
// times the first to arrive wins.
func Earliest[T any, Time ~int64](timeOf func(T) Time) Mergeable[T, Pick[T, Time], T] {
	return newPicker[least]("Earliest", "earliest", timeOf)
}

// Latest is the value with the latest time. Of equal times the last to arrive wins.
func Latest[T any, Time ~int64](timeOf func(T) Time) Mergeable[T, Pick[T, Time], T] {
	return newPicker[greatestOrEqual]("Latest", "latest", timeOf)
}

// Pick is the accumulator of [MinBy], [MaxBy], [Earliest] and [Latest].
type Pick[T any, K cmp.Ordered] struct {
	Value T
	Key   K
	Set   bool
}

// A preference is a type, told by its length, so that each compiles to its own comparison.
type (
	preference interface {
		least | greatest | greatestOrEqual
	}
	least           [0]byte
	greatest        [1]byte
	greatestOrEqual [2]byte
)

// displaces reports whether key wins over one that came before it.
func displaces[P preference, K cmp.Ordered](key, held K) bool {
	var p P
	switch len(p) { // a negated comparison is true of a NaN too
	case len(least{}):
		return !(key >= held) && held == held //nolint:staticcheck // false of a NaN
	case len(greatest{}):
		return !(key <= held) && held == held //nolint:staticcheck // false of a NaN
	}
	return key >= held
}

func newPicker[P preference, T any, K cmp.Ordered](
	constructor string, name named, key func(T) K,
) Mergeable[T, Pick[T, K], T] {
	if key == nil {
		return refuse[T, Pick[T, K], T]("aggregate.%s: the function is nil", constructor)
	}
	return &picker[P, T, K]{named: name, key: key}
}

type picker[P preference, T any, K cmp.Ordered] struct {
	fixedSize
	named
	key func(T) K
}

func (*picker[P, T, K]) Init(acc *Pick[T, K])     { *acc = Pick[T, K]{} }
func (*picker[P, T, K]) Result(acc *Pick[T, K]) T { return acc.Value }

func (p *picker[P, T, K]) Add(acc *Pick[T, K], values []T) {
	best := -1 // the index of the value that wins, unless it is the one held
	held, set := acc.Key, acc.Set
	for i := range values {
		if key := p.key(values[i]); !set || displaces[P](key, held) {
			best, held, set = i, key, true
		}
	}
	if best >= 0 {
		*acc = Pick[T, K]{values[best], held, true}
	}
}

func (*picker[P, T, K]) Merge(acc, later *Pick[T, K]) {
	if later.Set && (!acc.Set || displaces[P](later.Key, acc.Key)) {
		*acc = *later
	}
}
