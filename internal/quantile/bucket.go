// Package quantile counts numbers in buckets that are under 1% wide on either
// side, and finds quantiles among them.
package quantile

import (
	"math"
	"unsafe"

	"github.com/sash/sash/internal/kernel"
)

// A Bucket is a float64 rounded to six bits after the leading one, which moves
// it by at most 1/128 and takes no logarithm. Buckets are ordered as their
// numbers are. Snapshots store them, so the mapping must not change.
type Bucket int32

const (
	// PageBits is log₂ of PageSize.
	PageBits = 6
	// PageSize is the number of buckets from one power of two to the next.
	PageSize = 1 << PageBits

	// Inf is the bucket of +Inf, and its negation that of −Inf.
	Inf Bucket = 0x7ff << PageBits
	// NaN is the bucket of every NaN, and the highest.
	NaN = Inf + 1

	dropped = 52 - PageBits // bits of the mantissa
)

// Of returns the bucket of v. It is generic so that it inlines in any package.
func Of[T kernel.Number](v T) Bucket {
	f := float64(v)
	bits := *(*int64)(unsafe.Pointer(&f))
	b := Bucket((bits&math.MaxInt64>>(dropped-1) + 1) >> 1) // the magnitude, rounded half up
	sign := Bucket(bits >> 63)                              // all ones if v is negative
	if kernel.IsFloat[T]() && b >= Inf {
		if f != f {
			return NaN
		}
		if f-f == 0 { // finite, so it must not round up to infinity
			b--
		}
	}
	return b ^ sign - sign // negated without a branch
}

// Value returns the number that stands for all those of b.
func (b Bucket) Value() float64 {
	if b < 0 {
		return -math.Float64frombits(uint64(-b) << dropped)
	}
	if b == NaN {
		return math.NaN()
	}
	return math.Float64frombits(uint64(b) << dropped)
}

// Valid reports whether q is a quantile: from 0 to 1.
func Valid(q float64) bool { return q >= 0 && q <= 1 }

// Rank returns the place, from 1, of the q-quantile among n sorted numbers: ⌈q·n⌉.
func Rank(q float64, n uint64) uint64 {
	const slack = 1 - 0x1p-51 // 0.07 × 100 comes out just above 7
	if q == 1 {
		return n
	}
	return min(max(uint64(math.Ceil(q*float64(n)*slack)), 1), n)
}
