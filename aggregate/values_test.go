package aggregate_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/sash/sash/aggregate"
	"github.com/sash/sash/aggregate/aggregatetest"
	"github.com/sash/sash/window"
)

var nan, inf, negativeZero = math.NaN(), math.Inf(1), math.Copysign(0, -1)

// of returns the aggregate of all the values.
func of[In, Acc, Out any](agg aggregate.Aggregator[In, Acc, Out], values ...In) Out {
	var acc Acc
	agg.Init(&acc)
	agg.Add(&acc, values)
	return agg.Result(&acc)
}

// ofLast returns the last result of a window that slides by one.
func ofLast[In, Acc, Out any](size int, agg aggregate.Aggregator[In, Acc, Out], values ...In) Out {
	return must(window.NewCount(window.SlidingCount(size, 1), agg)).AddBatch(nil, values)[len(values)-1]
}

func TestAValueThatHasLeftHasNoEffect(t *testing.T) {
	assert.Zero(t, ofLast(3, aggregate.Variance[float64](), 1000.1, 0.3, 0.7, 0.7, 0.7))
	assert.Equal(t, 1.0, ofLast(3, aggregate.Variance[float64](), 1e9, nan, inf, 1, 2, 3))
	assert.Equal(t, 6.0, ofLast(2, aggregate.Max[float64](), 4, nan, 6, 5))
	assert.Equal(t, 2.0, ofLast(2, aggregate.Sum[float64](), 1e16, 1, 1, 1, 1))
	ones := append([]float64{nan, inf, nan}, slices.Repeat([]float64{1}, 50)...)
	assert.Equal(t, 1.0, ofLast(50, aggregate.Quantile[float64](1), ones...))
	assert.EqualValues(t, 1, ofLast(50, aggregate.Distinct[float64](), ones...))
}

func TestIntegersDoNotOverflowAMean(t *testing.T) {
	large := slices.Repeat([]int64{math.MaxInt64}, 40)
	assert.InEpsilon(t, float64(math.MaxInt64), of(aggregate.Mean[int64](), large...), 1e-15)
	assert.InEpsilon(t, float64(math.MaxInt64), of(aggregate.Stats[int64](), large...).Mean, 1e-15)
	assert.EqualValues(t, 254, of(aggregate.Sum64[int8](), 127, 127))
}

func TestVarianceKeepsItsPrecisionBesideALargeMean(t *testing.T) {
	floats, stamps := make([]float64, 5000), make([]int64, 5000)
	for i := range floats {
		floats[i], stamps[i] = 1e12+rand.Float64(), 1<<62+rand.Int64N(100)
	}
	assert.InEpsilon(t, variance(floats, 1), of(aggregate.Variance[float64](), floats...), 1e-12)
	assert.InEpsilon(t, variance(floats[4000:], 1), ofLast(1000, aggregate.Variance[float64](), floats...), 1e-12)
	assert.InEpsilon(t, variance(stamps[4000:], 1), ofLast(1000, aggregate.Variance[int64](), stamps...), 1e-12)
	assert.InEpsilon(t, 0x1p127, of(aggregate.Variance[int64](), math.MinInt64, math.MaxInt64), 1e-12)
}

func TestVarianceWithoutAnAnswerIsNaN(t *testing.T) {
	for _, values := range [][]float64{{7}, {1, nan}, {inf, 1}, {1, inf}, {inf, inf}, {1, 2, 3, 4, -inf}} {
		assert.True(t, math.IsNaN(of(aggregate.Variance[float64](), values...)), values)
		assert.True(t, math.IsNaN(ofLast(5, aggregate.StdDev[float64](), values...)), values)
	}
	assert.Zero(t, of(aggregate.PopulationVariance[float64](), 7))
}

func TestQuantilesAreWithinTheirErrorAtAnyMagnitude(t *testing.T) {
	normal := rapid.Float64().Filter(func(v float64) bool { return v == 0 || math.Abs(v) >= 0x1p-1022 })
	rapid.Check(t, func(t *rapid.T) {
		values := rapid.SliceOfN(normal, rapid.SampledFrom([]int{1, 60, 200}).Draw(t, "least"), 300).Draw(t, "values")
		q := rapid.IntRange(0, 1000).Draw(t, "per mille")
		want := perMille(values, q)
		require.InDelta(t, want, of(aggregate.Quantile[float64](float64(q)/1000), values...), math.Abs(want)/128)
	})
}

func TestQuantilesOfSpecialValues(t *testing.T) {
	for _, copies := range []int{1, 100} {
		ends := func(values ...float64) []float64 {
			return of(aggregate.Quantiles[float64](0, 0.5, 1), slices.Repeat(values, copies)...)
		}
		assert.Equal(t, []float64{-inf, 0, inf}, ends(inf, negativeZero, -inf))
		assert.Equal(t, []float64{-127, 3, 128}, ends(128, -127, 3))
		assert.InEpsilonSlice(t, []float64{-math.MaxFloat64, 1, math.MaxFloat64}, ends(math.MaxFloat64, 1, -math.MaxFloat64), 1.0/127)
		for _, bits := range []uint64{0x7ff0000000000001, 0x7ff8000000000000, math.MaxInt64, math.MaxUint64} {
			assert.True(t, math.IsNaN(ends(1, math.Float64frombits(bits), 2)[0]))
		}
	}
	assert.True(t, math.IsNaN(new(aggregate.Sketch).Quantile(0.5)))
}

func TestQuantileRankIsNotMovedByRounding(t *testing.T) {
	hundred := make([]int, 100)
	for i := range hundred {
		hundred[i] = i + 1
	}
	for _, n := range hundred {
		assert.Equal(t, float64(n), of(aggregate.Quantile[int](float64(n)/100), hundred...))
	}
}

func TestDistinctTakesAllNaNsAsOneAndBothZerosAsOne(t *testing.T) {
	values := []float64{nan, 0, -nan, negativeZero, 1, 2, 3, 4, 5, 6, 7, 8, 9, nan, negativeZero}
	assert.EqualValues(t, 11, of(aggregate.Distinct[float64](), values...))
	assert.EqualValues(t, 11, of(aggregate.ApproxDistinct[float64](), values...))
}

func TestApproxDistinctKeepsItsStandardError(t *testing.T) {
	for _, n := range []int{128, 129, 1000, 10_000, 100_000} {
		const trials = 30
		var squares float64
		values := make([]int, n)
		for trial := range trials {
			for i := range values {
				values[i] = trial*n + i
			}
			squares += math.Pow(float64(of(aggregate.ApproxDistinct[int](), values...))/float64(n)-1, 2)
		}
		assert.Less(t, math.Sqrt(squares/trials), 0.021, n)
		assert.Equal(t, n <= 128, squares == 0, n)
	}
}

func TestTopGivesAllWhenThereAreFewer(t *testing.T) {
	assert.Equal(t, []aggregate.Frequency[int]{{5, 2}, {1, 1}}, of(aggregate.Top[int](math.MaxInt), 5, 1, 5))
}

func TestTheFirstNaNKeyWins(t *testing.T) {
	trades := []trade{{At: 1, Price: 5}, {At: 2, Price: nan}, {At: 3, Price: nan}, {At: 4, Price: 1}, {At: 5, Price: 9}}
	assert.EqualValues(t, 2, of(aggregate.MinBy(trade.price), trades...).At)
	assert.EqualValues(t, 2, ofLast(5, aggregate.MaxBy(trade.price), trades...).At)
	assert.NoError(t, aggregatetest.Check(aggregate.MinBy(trade.price), trades))
	assert.True(t, math.IsNaN(of(aggregate.Bars(trade.parts), trades...).High))
}

func TestBarsGoByTimeAndThenByArrival(t *testing.T) {
	var bars []aggregate.Bar
	w := must(window.NewDuration(window.TumblingDuration(time.Minute), aggregate.Bars(trade.parts),
		func(r window.Result[struct{}, aggregate.Bar]) { bars = append(bars, r.Value) }))
	for _, tr := range []trade{{5, 10, 1}, {50, 12, 1}, {2, 9, 1}, {50, 11, 1}, {30, 13, 4}} {
		require.NoError(t, w.Add(window.Time(tr.At*int64(time.Second)), tr))
	}
	w.Close()
	assert.Equal(t, []aggregate.Bar{{Open: 9, High: 13, Low: 9, Close: 11, Volume: 8, VWAP: 11.75, Trades: 5}}, bars)
}
