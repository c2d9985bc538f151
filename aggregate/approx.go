package aggregate

import (
	"math"

	"github.com/cespare/xxhash/v2"

	"github.com/sash/sash/internal/kernel"
)

// ApproxDistinct estimates [Distinct] for numbers, in at most 5 KiB. It is exact
// up to 128 different values, and has a standard error of 1.6% above that.
//
// Its hash has no seed, since snapshots hold hashes. So whoever chooses the
// values can skew the estimate, though not the time or memory that it takes.
func ApproxDistinct[T Number]() Mergeable[T, HyperLogLog, int64] {
	if kernel.IsFloat[T]() {
		return &approxNumbers[T]{estimator{"approx distinct of floats"}}
	}
	return &approxNumbers[T]{estimator{"approx distinct"}}
}

// ApproxDistinctStrings is [ApproxDistinct] for strings.
func ApproxDistinctStrings[T ~string]() Mergeable[T, HyperLogLog, int64] {
	return &approxStrings[T]{estimator{"approx distinct of strings"}}
}

// estimator is all but the hashing of an aggregator over a HyperLogLog.
type estimator struct{ named }

func (*estimator) Init(acc *HyperLogLog)         { acc.reset() }
func (*estimator) Merge(acc, later *HyperLogLog) { acc.merge(later) }
func (*estimator) Result(acc *HyperLogLog) int64 { return acc.estimate() }

type approxNumbers[T Number] struct{ estimator }

func (*approxNumbers[T]) Add(acc *HyperLogLog, values []T) {
	for _, v := range values {
		acc.add(splitMix(identity(v)))
	}
}

// identity is the same for equal numbers, and for all NaNs, on every platform.
func identity[T Number](v T) uint64 {
	switch {
	case !kernel.IsFloat[T]() || v == 0:
		return uint64(v)
	case v != v:
		return math.MaxUint64
	}
	return math.Float64bits(float64(v))
}

// splitMix is the x-th output of the SplitMix64 generator. No two x share one.
func splitMix(x uint64) uint64 {
	x = (x + 1) * 0x9e3779b97f4a7c15
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}

type approxStrings[T ~string] struct{ estimator }

func (*approxStrings[T]) Add(acc *HyperLogLog, values []T) {
	for _, v := range values {
		acc.add(xxhash.Sum64String(string(v)))
	}
}
