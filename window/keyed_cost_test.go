package window_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"runtime/metrics"
	"slices"
	"testing"
	"time"
	"weak"

	"github.com/stretchr/testify/require"

	"github.com/sash/sash/aggregate"
	"github.com/sash/sash/internal/testkit"
	"github.com/sash/sash/window"
)

var everyKind = []string{"7", "40/3", "4s", "10s/1s", "61s/2s", "session:3s", "batch:5/3s"}

func newSum[K comparable](t testing.TB, spec string, options window.Options) *window.Keyed[K, int64, int64] {
	t.Helper()
	w, err := window.NewKeyed(mustParse(t, spec), aggregate.Sum[int64](), func(window.Result[K, int64]) {}, options)
	require.NoError(t, err)
	return w
}

// churn returns a step that adds a second of events, a little out of order, on
// keys that come and go.
func churn[K comparable](t *testing.T, spec string, keyOf func(int) K) (w *window.Keyed[K, int64, int64], step func()) {
	options := lag(2)
	if mustParse(t, spec).Kind() == window.KindCount {
		options.IdleTimeout = 5 * time.Second
	}
	w = newSum[K](t, spec, options)
	keys, times, values := make([]K, 500), make([]window.Time, 500), make([]int64, 500)
	second := 0
	return w, func() {
		second++
		for i := range keys {
			keys[i], times[i] = keyOf(second*10+i%100), at(second-i%3)
		}
		if w.AddBatch(keys, times, values) != nil || w.Add(keys[0], times[0], 1) != nil {
			t.Fatal("events refused")
		}
		w.Current(keys[1])
		w.Delete(keys[2])
	}
}

func TestKeyedAllocatesNothingWhileKeysComeAndGo(t *testing.T) {
	for _, spec := range everyKind {
		t.Run(spec, func(t *testing.T) {
			w, step := churn(t, spec, func(n int) int { return n })
			for range 200 {
				step()
			}
			testkit.NoAllocs(t, step)
			require.NotZero(t, w.Stats().Results)
		})
	}
}

func TestNewStringKeysAreCopiedInBulk(t *testing.T) {
	if testkit.Race {
		t.Skip("the race detector allocates")
	}
	keys := make([]string, 1<<16)
	for i := range keys {
		keys[i] = fmt.Sprintf("%036d", i)
	}
	w, values, second := newSum[string](t, "1s", lag(0)), make([]int64, len(keys)), []window.Time{0}
	allocs := testing.AllocsPerRun(5, func() {
		second[0] += at(1)
		w.Advance(second[0])
		require.NoError(t, w.AddBatch(keys, second, values))
	})
	require.Less(t, allocs/float64(len(keys)), 0.001)
}

func TestHeapIsFlatWhileKeysComeAndGo(t *testing.T) {
	w := newSum[string](t, "1s", lag(0))
	var early int64
	for second := range 100 {
		for i := range 1000 {
			require.NoError(t, w.Add(fmt.Sprint(second, "-", i), at(second), 1))
		}
		if second == 20 {
			early = testkit.LiveHeap()
		}
	}
	w.Advance(at(100))
	require.Less(t, testkit.LiveHeap()-early, int64(128<<10))
	require.Equal(t, window.Stats{Aggregated: 100_000, Results: 100_000}, w.Stats())
}

func scannableHeap() int64 {
	runtime.GC()
	sample := []metrics.Sample{{Name: "/gc/scan/heap:bytes"}}
	metrics.Read(sample)
	return int64(sample[0].Value.Uint64())
}

// bytesPerKey returns the heap, and the part of it that the collector scans,
// after one event for each key.
func bytesPerKey(t *testing.T, spec string, keys int) (held, scanned float64) {
	heapBefore, scanBefore := testkit.LiveHeap(), scannableHeap()
	w := newSum[int64](t, spec, window.Options{})
	for key := range int64(keys) {
		if err := w.Add(key, 0, 1); err != nil {
			t.Fatal(err)
		}
	}
	held, scanned = float64(testkit.LiveHeap()-heapBefore), float64(scannableHeap()-scanBefore)
	require.Equal(t, keys, w.Stats().Keys)
	return held / float64(keys), scanned / float64(keys)
}

func TestKeyCostsAtMost64BytesThatNeedNoScan(t *testing.T) {
	if testkit.Race {
		t.Skip("slow, and no different, under the race detector")
	}
	for _, spec := range []string{"1000", "10s", "1h/1s"} {
		held, scanned := bytesPerKey(t, spec, 1_000_000)
		require.LessOrEqual(t, held, 64.0, spec)
		require.Less(t, scanned, 1.0, spec)
	}
	held, scanned := bytesPerKey(t, "1000000/1", 50_000)
	require.Less(t, held, 1000.0, "a keyed ring grows on demand")
	require.Less(t, scanned, 4.0)
}

func TestPointersAreDroppedWhenTheirEventsLeave(t *testing.T) {
	for _, spec := range []string{"3", "3/1", "1s", "2s/1s", "session:1s", "batch:3/1s"} {
		w, err := window.NewKeyed(mustParse(t, spec), aggregate.Collect[*[64]byte](), func(window.Result[int, []*[64]byte]) {})
		require.NoError(t, err)
		var first []weak.Pointer[[64]byte]
		for i := range 3 {
			p := new([64]byte)
			first = append(first, weak.Make(p))
			require.NoError(t, w.Add(0, at(i), p))
		}
		w.Delete(0)
		require.NoError(t, w.Add(0, at(9), new([64]byte)))
		runtime.GC()
		for _, p := range first {
			require.Nil(t, p.Value(), spec)
		}
		runtime.KeepAlive(w)
	}
}

// tally is a sum that counts the calls to it.
type tally struct {
	plainSum
	calls *int
}

func (s tally) Add(acc *int, values []int) {
	*s.calls++
	s.plainSum.Add(acc, values)
}

func (s tally) Merge(acc, later *int) {
	*s.calls++
	*acc += *later
}

// callsPerEvent slides a window of size panes over an event a pane, and another
// up to behind panes earlier.
func callsPerEvent(t *testing.T, size, behind int, options window.Options) float64 {
	calls, random := 0, rand.New(rand.NewPCG(1, 1))
	w, err := window.NewDuration(mustParse(t, fmt.Sprintf("%ds/1s", size)), tally{calls: &calls}, func(window.Result[struct{}, int]) {}, options)
	require.NoError(t, err)
	for second := range 3 * size {
		if w.Add(at(second), 1) != nil || w.Add(at(second-random.IntN(behind+1)), 1) != nil {
			t.Fatal("event refused")
		}
	}
	return float64(calls) / float64(w.Stats().Aggregated)
}

func TestMergesDoNotGrowWithTheWindow(t *testing.T) {
	for _, size := range []int{8, 64, 1024, 16384} {
		require.Less(t, callsPerEvent(t, size, 0, lag(0)), 7.0, "in order, %d panes", size)
		require.Less(t, callsPerEvent(t, size, 5, lag(5)), 7.0, "within the lag, %d panes", size)
		require.Less(t, callsPerEvent(t, size, size, lag(0)), 6*math.Log2(float64(size)), "behind fired windows, %d panes", size)
	}
}

func TestEmptyTimeIsJumpedOver(t *testing.T) {
	const tenYears = 3650 * 24 * 3600
	w := newSum[int](t, "3ms/1ms", window.Options{})
	require.NoError(t, w.AddBatch([]int{1, 1}, []window.Time{0, at(tenYears)}, []int64{1, 1}))
	w.Advance(at(2 * tenYears))
	require.EqualValues(t, 6, w.Stats().Results)
}

func TestTimesAtTheEndsOfTheRange(t *testing.T) {
	longest := window.MaxDuration
	for spec, results := range map[window.Spec]int{
		window.TumblingDuration(1):                         2,
		window.TumblingDuration(longest).WithOffset(-1):    2,
		window.SlidingDuration(longest, longest/4):         8,
		window.SlidingDuration(longest, longest-time.Hour): 2,
		window.Session(longest):                            2,
		window.CountOrDuration(window.MaxCount, longest):   2,
	} {
		var got []window.Result[struct{}, int]
		emit := func(r window.Result[struct{}, int]) { got = append(got, r) }
		options := window.Options{Watermark: window.Lag(longest)}
		w, err := window.NewDuration(spec, plainSum{}, emit, options)
		require.NoError(t, err)
		require.NoError(t, w.Add(window.MinTime, 0))
		snapshot, err := w.AppendSnapshot(nil)
		require.NoError(t, err)

		w, _ = window.NewDuration(spec, plainSum{}, emit, options)
		require.NoError(t, w.Restore(snapshot), spec)
		require.NoError(t, w.Add(window.MaxTime, 1))
		w.Advance(math.MaxInt64)
		require.Len(t, got, results, spec)
		for _, r := range got {
			held := []window.Time{window.MinTime, window.MaxTime}[r.Value]
			require.True(t, r.Start <= held && held < r.End && !r.Partial, "%v: %v", spec, r)
		}
		require.NoError(t, w.AddBatch([]window.Time{window.MaxTime}, []int{1, 1}))
		require.Equal(t, spec.Kind() != window.KindCountOrDuration, w.Stats().Late == 2, spec)
	}
}

func TestTumblingWindowWithoutMergeKeepsNoEvents(t *testing.T) {
	type boxed struct{ Sum []int }
	sum := aggregate.Func(func(acc *boxed, v int) {
		if acc.Sum == nil {
			acc.Sum = []int{0}
		}
		acc.Sum[0] += v
	}, func(acc *boxed) int { return acc.Sum[0] })
	w, err := window.NewDuration(mustParse(t, "1h"), sum, func(window.Result[struct{}, int]) {})
	require.NoError(t, err)
	ones := slices.Repeat([]int{1}, 1000)
	testkit.Budget(t, 1<<20, func() {
		for second := range 3000 {
			require.NoError(t, w.AddBatch([]window.Time{at(second)}, ones))
		}
	})
	r, _ := w.Current()
	require.Equal(t, 3_000_000, r.Value)
}

func TestSessionsOutOfOrderAllocateNothing(t *testing.T) {
	w, second := newSum[int](t, "session:1s", window.Options{}), 0
	step := func() {
		for i := range 2000 {
			if w.Add(0, at(second+2*(2000-i)), 1) != nil {
				t.Fatal("event refused")
			}
		}
		second += 5000
		w.Advance(at(second))
	}
	step()
	testkit.NoAllocs(t, step)
	require.Equal(t, w.Stats().Aggregated, w.Stats().Results)
}
