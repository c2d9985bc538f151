package window_test

import (
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sash/sash/aggregate"
	"github.com/sash/sash/internal/testkit"
	"github.com/sash/sash/window"
)

const mebibyte = 1 << 20

func ignore[K comparable, Out any](window.Result[K, Out]) {}

func TestSpecAtEachLimitCostsOnlyItsEventsAndOnePastIsRefused(t *testing.T) {
	const (
		count, span, overlap = window.MaxCount, window.MaxDuration, window.MaxOverlap
		events               = 1000
	)
	for most, past := range map[window.Spec]window.Spec{
		window.TumblingCount(count):                 window.TumblingCount(count + 1),
		window.SlidingCount(overlap, 1):             window.SlidingCount(overlap+1, 1),
		window.SlidingCount(count, count/overlap):   window.SlidingCount(count, count/overlap-1),
		window.SlidingCount(count, count/overlap+1): window.SlidingCount(math.MaxInt, math.MaxInt),
		window.TumblingDuration(span):               window.TumblingDuration(span + 1),
		window.SlidingDuration(overlap, 1):          window.SlidingDuration(overlap+1, 1),
		window.SlidingDuration(span, span/overlap):  window.SlidingDuration(math.MaxInt64, math.MaxInt64).WithOffset(-1),
		window.Session(span):                        window.Session(span + 1),
		window.CountOrDuration(count, time.Second):  window.CountOrDuration(count+1, time.Second),
		window.CountOrDuration(2*events, span):      window.CountOrDuration(2*events, span+1),
	} {
		for name, agg := range map[string]aggregate.Aggregator[int, int, int]{"merged": tally{calls: new(int)}, "replayed": plainSum{}} {
			t.Run(most.String()+"/"+name, func(t *testing.T) {
				testkit.Budget(t, mebibyte, func() {
					_, err := window.NewKeyed(past, agg, ignore[int, int])
					require.ErrorContains(t, err, "above the limit")

					w, err := window.NewKeyed(most, agg, ignore[int, int], window.Options{MaxKeys: window.MaxKeys})
					require.NoError(t, err)
					for i := range events {
						require.NoError(t, w.Add(i%2, window.MaxTime, 1))
					}
					got, _ := w.Current(0)
					require.Equal(t, events/2, got.Value)
				})
			})
		}
	}
}

func TestOptionPastItsLimitIsRefused(t *testing.T) {
	spec := window.TumblingCount(1)
	most := window.Options{Watermark: window.Lag(window.MaxDuration), IdleTimeout: window.MaxDuration, MaxKeys: window.MaxKeys}
	require.NoError(t, most.Validate(spec))
	for want, past := range map[string]window.Options{
		"lag":         {Watermark: window.Lag(window.MaxDuration + 1)},
		"IdleTimeout": {IdleTimeout: window.MaxDuration + 1},
		"MaxKeys":     {MaxKeys: window.MaxKeys + 1},
	} {
		require.ErrorContains(t, past.Validate(spec), want)
	}
}

func TestRingAtTheOverlapLimitIsOneSlotAPane(t *testing.T) {
	testkit.Budget(t, 10*window.MaxOverlap, func() {
		w, err := window.NewCount(window.SlidingCount(window.MaxCount, window.MaxCount/window.MaxOverlap), aggregate.Sum[int64]())
		require.NoError(t, err)
		w.Add(7)
		sum, _ := w.Close()
		require.EqualValues(t, 7, sum)
	})
}

func TestResultsOfOneEventInManyWindowsAreNotHeldAllAtOnce(t *testing.T) {
	const windows = 200_000
	for name, end := range map[string]func(*window.Keyed[int, int64, int64]){
		"Advance": func(w *window.Keyed[int, int64, int64]) { w.Advance(window.MaxTime) },
		"Delete":  func(w *window.Keyed[int, int64, int64]) { w.Delete(1) },
		"Close":   (*window.Keyed[int, int64, int64]).Close,
	} {
		t.Run(name, func(t *testing.T) {
			w := newSum[int](t, window.SlidingDuration(windows, 1).String(), window.Options{})
			require.NoError(t, w.Add(1, 0, 1))
			testkit.Budget(t, mebibyte, func() { end(w) })
			require.Equal(t, window.Stats{Aggregated: 1, Results: windows}, w.Stats())
		})
	}
}

func TestKeyThatIsAddedWhileItsDeletionEmitsStartsAfresh(t *testing.T) {
	w := record(t, "600s/1s", window.Options{})
	w.add("a", 0, "x")
	w.add("a", 1, "y")
	w.add("b", 0, "-")
	w.then = func(window.Result[string, string]) {
		w.then = nil
		w.add("a", 1, "z")
		w.Delete("b")
	}
	w.Delete("a")
	require.Len(t, w.lines, 601+600)
	require.Contains(t, w.lines, "a[0,600)xy partial")
	require.Contains(t, w.lines, "a[1,601)y partial")
	fresh, _ := w.Current("a")
	require.Equal(t, "z", fresh.Value)
	require.Equal(t, 1, w.Stats().Keys)
}

// Empty values take no memory, and counting a run of them is one step.
func TestPositionsPassThirtyTwoBits(t *testing.T) {
	const size, slide, batches = window.MaxCount, window.MaxCount/4 + 1, 5
	spec, values := window.SlidingCount(size, slide), make([]struct{}, size)
	w, err := window.NewCount(spec, aggregate.Count[struct{}]())
	require.NoError(t, err)
	var counts []int64
	testkit.Budget(t, mebibyte, func() {
		for range batches {
			counts = w.AddBatch(counts, values)
		}
	})
	require.Len(t, counts, 4*batches-1)
	for i, count := range counts {
		require.Equal(t, min(int64(i+1)*slide, size), count)
	}

	if testkit.Race {
		return // the rest is millions of steps
	}
	var last window.Result[struct{}, int64]
	keyed, err := window.NewKeyed(spec, aggregate.Count[struct{}](), func(r window.Result[struct{}, int64]) { last = r })
	require.NoError(t, err)
	testkit.Budget(t, mebibyte, func() {
		for range batches {
			require.NoError(t, keyed.AddBatch(values, nil, values))
		}
	})
	const end = (4*batches - 1) * slide
	require.Equal(t, window.Result[struct{}, int64]{Start: end - size, End: end, Value: size}, last)
	require.Equal(t, uint64(batches*size), keyed.Stats().Aggregated)
}

func TestIdleTimeoutAtTheEndsOfTheRange(t *testing.T) {
	w := newSum[int](t, "5", window.Options{Watermark: window.Lag(window.MaxDuration), IdleTimeout: window.MaxDuration})
	require.NoError(t, w.AddBatch([]int{1, 2}, []window.Time{window.MinTime, window.MaxTime}, []int64{1, 1}))
	require.Equal(t, window.Stats{Aggregated: 2, Results: 1, Keys: 1}, w.Stats())
	w.Advance(math.MaxInt64)
	require.NoError(t, w.Add(3, window.MaxTime, 1))
	require.Equal(t, window.Stats{Aggregated: 3, Results: 3}, w.Stats())
}

func TestDistanceBetweenTimesDoesNotWrap(t *testing.T) {
	require.Equal(t, time.Duration(math.MaxInt64), window.MaxTime.Sub(window.MinTime))
	require.Equal(t, time.Duration(math.MinInt64), window.MinTime.Sub(window.MaxTime))
	require.Equal(t, time.Duration(math.MaxInt64), at(1).Sub(math.MinInt64), "the lag of a watermark that has not moved")
	require.Equal(t, -3*time.Second, at(-1).Sub(at(2)))
}
