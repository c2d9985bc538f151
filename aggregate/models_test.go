package aggregate_test

import (
	"cmp"
	"fmt"
	"maps"
	"math/big"
	"slices"

	"github.com/sash/sash/aggregate"
)

func number[T aggregate.Number](n int) T { return T(n) }
func word(n int) string                  { return fmt.Sprint("w", n) }
func addTo(acc *int64, v int64)          { *acc += v }
func read(acc *int64) int64              { return *acc }

type trade struct {
	At            int64
	Price, Volume float64
}

func tradeOf(n int) trade { return trade{int64(n % 7), float64(n % 11), float64(n*n + 1)} }

func (t trade) at() int64                        { return t.At }
func (t trade) price() float64                   { return t.Price }
func (t trade) parts() (int64, float64, float64) { return t.At, t.Price, t.Volume }

func by[K cmp.Ordered](key func(trade) K) func(a, b trade) int {
	return func(a, b trade) int { return cmp.Compare(key(a), key(b)) }
}

func byTime(v []trade) []trade { return slices.SortedStableFunc(slices.Values(v), by(trade.at)) }

func bar(v []trade) aggregate.Bar {
	v = byTime(v)
	b := aggregate.Bar{Open: v[0].Price, High: v[0].Price, Low: v[0].Price, Close: v[len(v)-1].Price, Trades: int64(len(v))}
	for _, t := range v {
		b.High, b.Low, b.Volume, b.VWAP = max(b.High, t.Price), min(b.Low, t.Price), b.Volume+t.Volume, b.VWAP+t.Price*t.Volume
	}
	b.VWAP /= b.Volume
	return b
}

func sum[Out, T aggregate.Number](values []T) (total Out) {
	for _, v := range values {
		total += Out(v)
	}
	return total
}

func mean[T aggregate.Number](v []T) float64 { return sum[float64](v) / float64(len(v)) }

func summary[Out, T aggregate.Number](v []T) aggregate.Summary[Out] {
	return aggregate.Summary[Out]{Count: int64(len(v)), Sum: sum[Out](v), Min: Out(slices.Min(v)), Max: Out(slices.Max(v)), Mean: mean(v)}
}

// variance is (n·Σx² − (Σx)²) / (n·(n−lost)), with enough bits to round nothing.
func variance[T aggregate.Number](values []T, lost int) float64 {
	wide := func() *big.Float { return new(big.Float).SetPrec(512) }
	total, squares, x, n := wide(), wide(), wide(), float64(len(values))
	for _, v := range values {
		if x.SetFloat64(float64(v)); v > 0 && T(1)/2 == 0 {
			x.SetUint64(uint64(v))
		}
		total.Add(total, x)
		squares.Add(squares, x.Mul(x, x))
	}
	spread, _ := squares.Sub(squares.Mul(squares, big.NewFloat(n)), total.Mul(total, total)).Float64()
	return spread / n / (n - float64(lost))
}

func perMille[T aggregate.Number](v []T, q int) float64 {
	return float64(slices.Sorted(slices.Values(v))[max(0, (q*len(v)+999)/1000-1)])
}

func frequencies[T comparable](values []T) map[T]int64 {
	counts := map[T]int64{}
	for _, v := range values {
		counts[v]++
	}
	return counts
}

func distinct[T comparable](v []T) int64 { return int64(len(frequencies(v))) }

func topThree(v []string) (top []aggregate.Frequency[string]) {
	counts := frequencies(v)
	for _, w := range slices.Sorted(maps.Keys(counts)) {
		top = append(top, aggregate.Frequency[string]{Value: w, Count: counts[w]})
	}
	slices.SortStableFunc(top, func(a, b aggregate.Frequency[string]) int { return cmp.Compare(b.Count, a.Count) })
	return top[:min(3, len(top))]
}

func both[A, B any](a func([]int64) A, b func([]int64) B) func([]int64) aggregate.Both[A, B] {
	return func(v []int64) aggregate.Both[A, B] { return aggregate.Both[A, B]{First: a(v), Second: b(v)} }
}
