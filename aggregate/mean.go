package aggregate

import (
	"github.com/sash/sash/internal/numeric"
	"github.com/sash/sash/internal/raw"
)

// Count is the number of values.
func Count[T any]() Mergeable[T, int64, int64] {
	return newBuiltin[T, int64, int64](numeric.Count(raw.TypeFor[T]()), nil)
}

// Mean is the arithmetic mean. It adds values as float64, so integers cannot overflow.
func Mean[T Number]() Mergeable[T, Total, float64] { return statistic[T, Total, float64](numeric.Mean) }

// Total is the accumulator of [Mean].
type Total struct {
	Count int64
	Sum   float64
}
