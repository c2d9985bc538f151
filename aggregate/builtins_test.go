package aggregate_test

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"math/big"
	"slices"
	"strings"

	"github.com/sash/sash/aggregate"
)

// builtins has every aggregator, each beside the plainest way to get its result.
// Their inputs are made from whole numbers, so that float sums are exact.
var builtins = []builtin{
	describe("count", aggregate.Count[int64](), number[int64], func(v []int64) int64 { return int64(len(v)) }),
	describe("sum", aggregate.Sum[int64](), number[int64], sum[int64, int64]),
	describe("sum_float", aggregate.Sum[float64](), number[float64], sum[float64, float64]),
	describe("sum_unsigned", aggregate.Sum[uint64](), number[uint64], sum[uint64, uint64]),
	describe("sum64", aggregate.Sum64[int16](), number[int16], sum[int64, int16]),
	describe("min", aggregate.Min[int32](), number[int32], slices.Min),
	describe("min_unsigned", aggregate.Min[uint64](), number[uint64], slices.Min),
	describe("max", aggregate.Max[float32](), number[float32], slices.Max),
	describe("mean", aggregate.Mean[int64](), number[int64], mean[int64]),
	describe("stats", aggregate.Stats[float64](), number[float64], summary[float64, float64]),
	describe("stats64", aggregate.Stats64[int8](), number[int8], summary[int64, int8]),
	describe("variance", aggregate.Variance[float64](), number[float64], func(v []float64) float64 { return variance(v, 1) }),
	describe("stddev", aggregate.StdDev[int64](), number[int64], func(v []int64) float64 { return math.Sqrt(variance(v, 1)) }),
	describe("population_variance", aggregate.PopulationVariance[uint64](), number[uint64], func(v []uint64) float64 { return variance(v, 0) }),
	describe("population_stddev", aggregate.PopulationStdDev[float32](), number[float32], func(v []float32) float64 { return math.Sqrt(variance(v, 0)) }),
	describe("quantile", aggregate.Quantile[float64](0.99), number[float64], func(v []float64) float64 { return perMille(v, 990) }).within(1.0 / 128),
	describe("quantiles", aggregate.Quantiles[int64](0, 0.25, 1), number[int64], func(v []int64) []float64 {
		return []float64{perMille(v, 0), perMille(v, 250), perMille(v, 1000)}
	}).within(1.0 / 128),
	describe("percentiles", aggregate.Percentiles[int32](), number[int32], func(v []int32) aggregate.Distribution {
		return aggregate.Distribution{
			Count: int64(len(v)), P50: perMille(v, 500), P90: perMille(v, 900), P95: perMille(v, 950), P99: perMille(v, 990), P999: perMille(v, 999),
		}
	}).within(1.0 / 128),
	describe("distinct", aggregate.Distinct[int64](), number[int64], distinct[int64]),
	describe("distinct_strings", aggregate.Distinct[string](), word, distinct[string]),
	describe("top", aggregate.Top[string](3), word, topThree),
	describe("approx_distinct", aggregate.ApproxDistinct[int64](), number[int64], distinct[int64]).within(0.08),
	describe("approx_distinct_float", aggregate.ApproxDistinct[float64](), number[float64], distinct[float64]).within(0.08),
	describe("approx_distinct_strings", aggregate.ApproxDistinctStrings[string](), word, distinct[string]).within(0.08),
	describe("first", aggregate.First[string](), word, func(v []string) string { return v[0] }),
	describe("last", aggregate.Last[int64](), number[int64], func(v []int64) int64 { return v[len(v)-1] }),
	describe("min_by", aggregate.MinBy(trade.price), tradeOf, func(v []trade) trade { return slices.MinFunc(v, by(trade.price)) }),
	describe("max_by", aggregate.MaxBy(trade.price), tradeOf, func(v []trade) trade { return slices.MaxFunc(v, by(trade.price)) }),
	describe("earliest", aggregate.Earliest(trade.at), tradeOf, func(v []trade) trade { return byTime(v)[0] }),
	describe("latest", aggregate.Latest(trade.at), tradeOf, func(v []trade) trade { return byTime(v)[len(v)-1] }),
	describe("bars", aggregate.Bars(trade.parts), tradeOf, bar),
	describe("collect", aggregate.Collect[int64](), number[int64], slices.Clone),
	describe("concat", aggregate.Concat(), word, func(v []string) string { return strings.Join(v, "") }),
	describe("func", aggregate.Func(addTo, read), number[int64], sum[int64, int64]),
	describe("merge_func", aggregate.MergeFunc(addTo, func(acc, later *int64) { *acc += *later }, read), number[int64], sum[int64, int64]),
	describe("field", aggregate.Field(trade.price, aggregate.Max[float64]()), tradeOf, func(v []trade) float64 { return bar(v).High }),
	describe("field_distinct", aggregate.Field(strings.ToLower, aggregate.Distinct[string]()), word, distinct[string]),
	describe("field_without_merge", aggregate.Field(strings.ToLower, aggregate.Concat()), word, func(v []string) string { return strings.Join(v, "") }),
	describe("pair", aggregate.Pair(aggregate.Sum[int64](), aggregate.Max[int64]()), number[int64], both(sum[int64, int64], slices.Max)),
	describe("pair_of_counts", aggregate.Pair(aggregate.Count[int64](), aggregate.Quantile[int64](0.5)), number[int64],
		both(func(v []int64) int64 { return int64(len(v)) }, func(v []int64) float64 { return perMille(v, 500) })).within(1.0 / 128),
	describe("pair_with_a_set", aggregate.Pair(aggregate.Distinct[int64](), aggregate.Min[int64]()), number[int64], both(distinct[int64], slices.Min)),
	describe("pair_without_merge", aggregate.Pair(aggregate.Func(addTo, read), aggregate.Min[int64]()), number[int64], both(sum[int64, int64], slices.Min)),
}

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
