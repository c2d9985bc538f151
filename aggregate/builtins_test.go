package aggregate_test

import (
	"math"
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
