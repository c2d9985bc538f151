package aggregate

import "github.com/sash/sash/internal/numeric"

// Sum adds values. Integers wrap past 64 bits, as with Go's +. Floats are added
// as float64, in an order that depends on the CPU and on how they were batched.
func Sum[T Wide]() Mergeable[T, Word, T] { return statistic[T, Word, T](numeric.Sum) }

// Sum64 adds integers of any width as int64.
func Sum64[T Integer]() Mergeable[T, Word, int64] { return statistic[T, Word, int64](numeric.Sum) }

// Min is the least value, as by Go's min: a NaN wins, and −0 is below +0.
func Min[T Number]() Mergeable[T, Word, T] { return statistic[T, Word, T](numeric.Min) }

// Max is the greatest value, as by Go's max: a NaN wins, and +0 is above −0.
func Max[T Number]() Mergeable[T, Word, T] { return statistic[T, Word, T](numeric.Max) }
