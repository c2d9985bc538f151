package aggregate

import "github.com/sash/sash/internal/numeric"

// Summary is the result of [Stats]. Each field is as the aggregator of its name
// would give it.
type Summary[T Number] struct {
	Count         int64
	Sum, Min, Max T
	Mean          float64
}

// Tally is the accumulator of [Stats].
type Tally struct {
	Count         int64
	Sum, Min, Max Word
	FloatSum      float64 // for the mean, since Sum may wrap
}

// Stats is the count, sum, minimum, maximum and mean in one pass.
func Stats[T Wide]() Mergeable[T, Tally, Summary[T]] {
	return statistic[T, Tally, Summary[T]](numeric.Stats)
}

// Stats64 is [Stats] for integers of any width, as int64.
func Stats64[T Integer]() Mergeable[T, Tally, Summary[int64]] {
	return statistic[T, Tally, Summary[int64]](numeric.Stats)
}
