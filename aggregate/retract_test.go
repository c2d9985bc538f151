package aggregate_test

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sash/sash/aggregate"
	"github.com/sash/sash/window"
)

// ranked returns all values by falling frequency.
func ranked(values []int64) (all []aggregate.Frequency[int64]) {
	for v, n := range frequencies(values) {
		all = append(all, aggregate.Frequency[int64]{Value: v, Count: n})
	}
	slices.SortFunc(all, func(a, b aggregate.Frequency[int64]) int {
		return cmp.Or(cmp.Compare(b.Count, a.Count), cmp.Compare(a.Value, b.Value))
	})
	return all
}

// Top keeps its values in order only while they are many, so their number rises and falls.
func TestSlidingTopMatchesASortOfItsWindow(t *testing.T) {
	random, values := rand.New(rand.NewPCG(1, 1)), make([]int64, 4000)
	for i := range values {
		reach := []int64{200, 5, 90, 2000}[i/500%4]
		values[i] = int64(i/100) + random.Int64N(1+random.Int64N(reach))
	}
	for _, c := range []struct{ n, size, slide int }{{1, 100, 3}, {3, 300, 7}, {2, 900, 300}} {
		check := func(got []aggregate.Frequency[int64], end int) {
			want := ranked(values[max(0, end-c.size):min(end, len(values))])
			require.Equal(t, want[:min(c.n, len(want))], got, "%+v, up to %d", c, end)
		}
		top := aggregate.Top[int64](c.n)
		for i, got := range must(window.NewCount(window.SlidingCount(c.size, c.slide), top)).AddBatch(nil, values) {
			check(got, (i+1)*c.slide)
		}
		w := must(window.NewKeyed(slidingNanoseconds(c.size, c.slide), top,
			func(r window.Result[int, []aggregate.Frequency[int64]]) { check(r.Value, int(r.End)) },
			window.Options{Watermark: window.Lag(0)}))
		for i, v := range values {
			require.NoError(t, w.Add(0, window.Time(i), v))
			if i%11 == 0 {
				w.Current(0)
			}
		}
		w.Close()
	}
}

func TestRetractLeavesWhatTheOtherPartsWouldGive(t *testing.T) {
	floats := func(r *rand.Rand) float64 {
		if r.IntN(3000) == 0 {
			return []float64{math.NaN(), math.Inf(1), math.Inf(-1)}[r.IntN(3)]
		}
		return float64(r.IntN(9)-2) * math.Exp2(float64(r.IntN(12)))
	}
	bits := func(a, b float64) bool { return a == b || a != a && b != b }
	ints := func(r *rand.Rand) int64 { return r.Int64N(1 + r.Int64N(400)) }
	t.Run("Quantiles", retractsExactly(aggregate.Quantiles[float64](0, .1, .5, .9, 1), floats,
		func(a, b []float64) bool { return slices.EqualFunc(a, b, bits) }))
	t.Run("Distinct", retractsExactly(aggregate.Distinct[float64](), floats, func(a, b int64) bool { return a == b }))
	t.Run("Top", retractsExactly(aggregate.Top[int64](2), ints, slices.Equal))
	t.Run("Top of all", retractsExactly(aggregate.Top[int64](400), ints, slices.Equal))
}

// retractsExactly merges parts of any size into a total, and retracts them in any order.
func retractsExactly[In, Acc, Out any](
	mergeable aggregate.Mergeable[In, Acc, Out], draw func(*rand.Rand) In, equal func(a, b Out) bool,
) func(*testing.T) {
	return func(t *testing.T) {
		agg, random := mergeable.(aggregate.Retractable[In, Acc, Out]), rand.New(rand.NewPCG(2, 2))
		var total, part Acc
		var parts [][]In
		for step := range 1500 {
			if step%100 == 0 {
				agg.Init(&total)
				parts = nil
			}
			agg.Init(&part)
			if len(parts) > random.IntN(10) {
				i := random.IntN(len(parts))
				agg.Add(&part, parts[i])
				agg.Retract(&total, &part)
				parts = slices.Delete(parts, i, i+1)
			} else {
				values := make([]In, random.IntN([]int{3, 12, 40, 200}[step/100%4]))
				for i := range values {
					values[i] = draw(random)
				}
				agg.Add(&part, values)
				agg.Merge(&total, &part)
				parts = append(parts, values)
			}
			if all := slices.Concat(parts...); len(all) > 0 && random.IntN(3) > 0 {
				if got, want := agg.Result(&total), of(agg, all...); !equal(got, want) {
					t.Fatalf("step %d: got %v, want %v", step, got, want)
				}
			}
		}
	}
}
