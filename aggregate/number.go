package aggregate

import (
	"github.com/sash/sash/internal/fold"
	"github.com/sash/sash/internal/numeric"
)

// Integer is any integer type.
type Integer interface {
	~int | ~int8 | ~int16 | ~int32 | ~int64 | ~uint | ~uint8 | ~uint16 | ~uint32 | ~uint64 | ~uintptr
}

// Float is any floating-point type.
type Float interface{ ~float32 | ~float64 }

// Number is any integer or floating-point type.
type Number interface{ Integer | Float }

// Wide is a type that can hold its own sums. Narrower integers would overflow,
// so they take [Sum64] and [Stats64].
type Wide interface {
	~int | ~uint | ~int64 | ~uint64 | Float
}

// Word is the accumulator of [Sum], [Min] and [Max]: the bits of a 64-bit number.
type Word uint64

// statistic returns the aggregator of a statistic over numbers.
func statistic[In, Acc, Out any](s numeric.Statistic) Mergeable[In, Acc, Out] {
	return newBuiltin[In, Acc, Out](numeric.New(s, fold.TypesOf[In, Acc, Out]()), nil)
}
