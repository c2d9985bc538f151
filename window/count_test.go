package window_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/sash/sash/aggregate"
	"github.com/sash/sash/internal/model"
	"github.com/sash/sash/internal/testkit"
	"github.com/sash/sash/window"
)

type celsius float32

func TestCountMatchesModel(t *testing.T) {
	t.Run("sum", countMatchesModel(aggregate.Sum[int64]()))
	t.Run("float max", countMatchesModel(aggregate.Max[float64]()))
	t.Run("uint64 min", countMatchesModel(aggregate.Min[uint64]()))
	t.Run("named min", countMatchesModel(aggregate.Min[celsius]()))
	t.Run("narrow sum", countMatchesModel(aggregate.Sum64[int8]()))
	t.Run("mean", countMatchesModel(aggregate.Mean[int32]()))
	t.Run("stats", countMatchesModel(aggregate.Stats[float64]()))
	t.Run("narrow stats", countMatchesModel(aggregate.Stats64[int16]()))
	t.Run("count", countMatchesModel(aggregate.Count[int64]()))
	t.Run("field", countMatchesModel(aggregate.Field(func(v int32) float64 { return float64(v) / 2 }, aggregate.Max[float64]())))
	t.Run("field of a flat Merge", countMatchesModel(aggregate.Field(func(v int32) int64 { return int64(v) }, model.Digest{})))
	t.Run("flat Merge", countMatchesModel(model.Digest{}))
	t.Run("Merge with pointers", countMatchesModel(pinned{}))
	t.Run("Retract", countMatchesModel(aggregate.Top[int64](3)))
	t.Run("sketch", countMatchesModel(aggregate.Percentiles[int64]()))
	t.Run("pair of each way", countMatchesModel(eachWay()))
	t.Run("pair of numbers", countMatchesModel(aggregate.Pair(aggregate.Mean[int64](), aggregate.Max[int64]())))
	t.Run("no Merge", countMatchesModel(aggregate.Collect[int64]()))
}

func drawCountSpec(t *rapid.T) window.Spec {
	slide := rapid.SampledFrom([]int{1, 1, 2, 3, 8, 20, 64, 100, 300}).Draw(t, "slide")
	size := slide*rapid.SampledFrom([]int{1, 2, 3, 5, 16, 35, 70, 1100}).Draw(t, "slides") + rapid.IntRange(0, slide).Draw(t, "rest")
	return window.SlidingCount(min(size, 2500), slide)
}

func countMatchesModel[In aggregate.Number, Acc, Out any](agg aggregate.Aggregator[In, Acc, Out]) func(*testing.T) {
	return rapid.MakeCheck(func(t *rapid.T) {
		spec := drawCountSpec(t)
		size, slide := spec.Count()
		random := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
		w, err := window.NewCount(spec, agg)
		require.NoError(t, err)
		var all []In
		naive := func(start, end int) Out {
			return model.Apply(agg, window.Result[int, []In]{Value: all[max(0, start):end]}).Value
		}
		for range rapid.IntRange(1, 12).Draw(t, "steps") {
			seen := len(all)
			for range random.IntN(rapid.SampledFrom([]int{4, 50, 700, 3000}).Draw(t, "batch")) {
				all = append(all, In(random.Int32N(2000)-1000))
			}
			got := make([]Out, 1, 1+random.IntN(50)) // AddBatch appends
			if rapid.IntRange(0, 3).Draw(t, "way in") > 0 {
				got = w.AddBatch(got, all[seen:])
			} else {
				for _, v := range all[seen:] {
					if out, fired := w.Add(v); fired {
						got = append(got, out)
					}
				}
			}
			require.Len(t, got, 1+len(all)/slide-seen/slide)
			for range min(len(got)-1, 40) { // a sample, since the model is slow
				i := 1 + random.IntN(len(got)-1)
				end := (seen/slide + i) * slide
				require.Equal(t, naive(end-size, end), got[i], "window ending at %d", end)
			}

			start := (len(all)/slide+1)*slide - size
			current, ok := w.Current()
			require.Equal(t, max(0, start) < len(all), ok)
			if ok {
				require.Equal(t, naive(start, len(all)), current)
			}
			switch rapid.IntRange(0, 7).Draw(t, "then") {
			case 1:
				snapshot, err := w.AppendSnapshot(nil)
				require.NoError(t, err)
				w, _ = window.NewCount(spec, agg)
				require.NoError(t, w.Restore(snapshot))
			case 2:
				partial, ok := w.Close()
				require.Equal(t, len(all)%slide != 0, ok)
				if all = nil; ok {
					require.Equal(t, current, partial)
				}
			}
		}
	})
}

func newCount[In, Acc, Out any](t *testing.T, spec string, agg aggregate.Aggregator[In, Acc, Out]) *window.Count[In, Out] {
	t.Helper()
	w, err := window.NewCount(mustParse(t, spec), agg)
	require.NoError(t, err)
	return w
}

func TestLargeRingMatchesRunningSum(t *testing.T) {
	const size = 20_001
	values := make([]int64, 4*size)
	for i := range values {
		values[i] = int64(i) * int64(i)
	}
	w, want := newCount(t, fmt.Sprint(size, "/1"), aggregate.Sum[int64]()), int64(0)
	got := w.AddBatch(nil, values[:2*size])
	for _, v := range values[2*size:] {
		sum, _ := w.Add(v)
		got = append(got, sum)
	}
	for i, v := range values {
		if want += v; i >= size {
			want -= values[i-size]
		}
		if got[i] != want {
			t.Fatalf("window ending at %d: got %d, want %d", i+1, got[i], want)
		}
	}
}

func TestValueThatHasLeftHasNoEffect(t *testing.T) {
	for _, repeats := range []int{1, 100} { // for the plain loops and for the kernels
		last := func(spec string, agg aggregate.Mergeable[float64, aggregate.Word, float64], values ...float64) float64 {
			results := newCount(t, spec, agg).AddBatch(nil, slices.Repeat(values, repeats))
			return results[len(results)-1]
		}
		require.Equal(t, 6.0, last("2/1", aggregate.Max[float64](), 4, math.NaN(), 6, 5))
		require.True(t, math.IsNaN(last("2/1", aggregate.Max[float64](), 4, math.NaN(), 6)))
		require.Equal(t, 2.0, last("2/1", aggregate.Sum[float64](), 1e16, 1, 1, 1))
		require.Equal(t, 0.0, last("2/1", aggregate.Sum[float64](), 0.3, 0.6, 0, 0))
		require.Equal(t, 5.0, last("2/1", aggregate.Sum[float64](), 1, math.Inf(1), 2, 3))
	}
}

func TestReceiverKeepsItsSlice(t *testing.T) {
	require.Equal(t, [][]int{{1, 2}, {3, 4}}, newCount(t, "2", aggregate.Collect[int]()).AddBatch(nil, []int{1, 2, 3, 4}))
}

func TestNoAddDoesWorkInProportionToTheWindow(t *testing.T) {
	const size = 100_000
	calls, worst := 0, 0
	w := newCount(t, fmt.Sprint(size, "/1"), tally{calls: &calls})
	k, err := window.NewKeyed(window.SlidingCount(size, 1), tally{calls: &calls}, func(window.Result[int, int]) {})
	require.NoError(t, err)
	for range 3 * size {
		before := calls
		if w.Add(1); k.Add(0, 0, 1) != nil {
			t.Fatal("event refused")
		}
		worst = max(worst, calls-before)
	}
	require.Less(t, worst, 120)
	require.LessOrEqual(t, calls, 2*5*3*size)
}

func countAllocatesNothing[In, Acc, Out any](t *testing.T, agg aggregate.Aggregator[In, Acc, Out]) {
	values, results := make([]In, 1500), make([]Out, 0, 1500)
	for _, spec := range []string{"777", "10/3", "1000/7", "1024/1"} {
		w := newCount(t, spec, agg)
		testkit.NoAllocs(t, func() {
			w.AddBatch(results, values)
			w.Add(values[0])
			w.Current()
		})
	}
}

func TestCountAllocatesNothing(t *testing.T) {
	countAllocatesNothing(t, aggregate.Max[float64]())
	countAllocatesNothing(t, aggregate.Mean[int32]())
	countAllocatesNothing(t, aggregate.Stats[int64]())
	countAllocatesNothing(t, plainSum{})
}

func TestCountRefusesWhatItCannotHold(t *testing.T) {
	_, err := window.NewCount(mustParse(t, "1s"), plainSum{})
	require.ErrorContains(t, err, "use NewDuration")
	_, err = window.NewCount(window.SlidingCount(window.MaxCount, window.MaxCount/2), plainSum{})
	require.ErrorContains(t, err, "above the limit")
	_, err = window.NewCount(window.TumblingCount(3), mergeByValue{})
	require.ErrorContains(t, err, "want Merge")
}
