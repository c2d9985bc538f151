//go:build race

package aggregate_test

import "github.com/sash/sash/aggregate"

// builtins is only a sample under the race detector: each entry compiles every
// engine anew, which takes minutes for them all.
var builtins = []builtin{
	describe("stats64", aggregate.Stats64[int8](), number[int8], summary[int64, int8]),
	describe("variance", aggregate.Variance[float64](), number[float64], func(v []float64) float64 { return variance(v, 1) }),
	describe("quantile", aggregate.Quantile[float64](0.99), number[float64], func(v []float64) float64 { return perMille(v, 990) }).within(1.0 / 128),
	describe("top", aggregate.Top[string](3), word, topThree),
	describe("field", aggregate.Field(trade.price, aggregate.Max[float64]()), tradeOf, func(v []trade) float64 { return bar(v).High }),
}
