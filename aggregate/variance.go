package aggregate

import "github.com/sash/sash/internal/numeric"

// Variance is the sample variance, which divides by n−1 and so is NaN for one
// value. It is never negative, and keeps its precision however large the mean
// is beside the spread. A NaN or an infinity makes it NaN.
func Variance[T Number]() Mergeable[T, Moments, float64] {
	return statistic[T, Moments, float64](numeric.Variance)
}

// StdDev is the square root of [Variance].
func StdDev[T Number]() Mergeable[T, Moments, float64] {
	return statistic[T, Moments, float64](numeric.StdDev)
}

// PopulationVariance is [Variance] divided by n instead.
func PopulationVariance[T Number]() Mergeable[T, Moments, float64] {
	return statistic[T, Moments, float64](numeric.PopulationVariance)
}

// PopulationStdDev is the square root of [PopulationVariance].
func PopulationStdDev[T Number]() Mergeable[T, Moments, float64] {
	return statistic[T, Moments, float64](numeric.PopulationStdDev)
}

// Moments is the accumulator of [Variance] and its kin. It measures from one of
// the values, so that their common part cancels before anything is rounded.
type Moments struct {
	Count   int64
	Origin  Word    // the first value
	Mean    float64 // less Origin
	Squares float64 // the sum of squared distances from the mean
}
