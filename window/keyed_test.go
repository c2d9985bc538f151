package window_test

import (
	"fmt"
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/sash/sash/aggregate"
	"github.com/sash/sash/window"
)

func at(seconds int) window.Time { return window.Time(seconds) * window.Time(time.Second) }

func mustParse(t testing.TB, text string) window.Spec {
	t.Helper()
	spec, err := window.ParseSpec(text)
	require.NoError(t, err)
	return spec
}

// recorder is a window that joins letters, and notes each result as "a[0,10)xy".
type recorder struct {
	*window.Keyed[string, string, string]
	t     *testing.T
	lines []string
	then  func(window.Result[string, string])
}

func record(t *testing.T, spec string, options window.Options) *recorder {
	t.Helper()
	r, unit := &recorder{t: t}, at(1)
	if mustParse(t, spec).Kind() == window.KindCount {
		unit = 1
	}
	var err error
	r.Keyed, err = window.NewKeyed(mustParse(t, spec), aggregate.Concat(), func(w window.Result[string, string]) {
		line := fmt.Sprintf("%s[%d,%d)%s", w.Key, w.Start/unit, w.End/unit, w.Value)
		if w.Partial {
			line += " partial"
		}
		if r.lines = append(r.lines, line); r.then != nil {
			r.then(w)
		}
	}, options)
	require.NoError(t, err)
	return r
}

func (r *recorder) add(key string, seconds int, value string) {
	r.t.Helper()
	require.NoError(r.t, r.Add(key, at(seconds), value))
}

// expect checks the results since the last call.
func (r *recorder) expect(lines ...string) {
	r.t.Helper()
	require.Equal(r.t, lines, r.lines)
	r.lines = nil
}

func lag(seconds time.Duration) window.Options {
	return window.Options{Watermark: window.Lag(seconds * time.Second)}
}

func TestOneAdvanceFiresEveryDueWindowInOrder(t *testing.T) {
	w := record(t, "4s", window.Options{})
	w.add("a", 5, "y")
	w.add("b", 1, "x")
	w.expect()
	w.Advance(at(13))
	w.expect("b[0,4)x", "a[4,8)y")
}

func TestCountWindowFiresOnTheEventThatFillsIt(t *testing.T) {
	w := record(t, "2", window.Options{})
	w.add("a", 0, "7")
	w.add("a", 0, "8")
	w.expect("a[0,2)78")
}

func TestWindowsAlignBeforeTheEpoch(t *testing.T) {
	w := record(t, "10s", window.Options{})
	w.add("a", -11, "x")
	w.add("a", -10, "y")
	w.add("a", -1, "z")
	w.Advance(0)
	w.expect("a[-20,-10)x", "a[-10,0)yz")
}

func TestEventBehindTheWatermarkJoinsItsOpenWindow(t *testing.T) {
	w := record(t, "10s", lag(0))
	w.add("a", 8, "x")
	w.add("a", 3, "y")
	w.add("a", 10, "z")
	w.expect("a[0,10)xy")
	require.Zero(t, w.Stats().Late)
}

func TestLagHoldsAWindowOpen(t *testing.T) {
	w := record(t, "10s", lag(3))
	w.add("a", 4, "x")
	w.add("a", 12, "-")
	w.add("a", 9, "y")
	w.expect()
	w.add("a", 13, "-")
	w.expect("a[0,10)xy")
}

func TestLateEventIsCountedAndHandedOver(t *testing.T) {
	w := record(t, "10s", lag(0))
	var late []window.Event[string, string]
	w.OnLate(func(e window.Event[string, string]) { late = append(late, e) })
	require.NoError(t, w.AddBatch([]string{"a", "a"}, []window.Time{at(15), at(4)}, []string{"1", "9"}))
	require.Equal(t, []window.Event[string, string]{{Key: "a", Time: at(4), Value: "9"}}, late)
	require.Equal(t, window.Stats{Aggregated: 1, Late: 1, Keys: 1}, w.Stats())
}

func TestEventBridgesTwoSessions(t *testing.T) {
	w := record(t, "session:5s", window.Options{})
	w.add("a", 10, "y")
	w.add("a", 0, "x")
	w.add("a", 5, "z")
	w.Advance(at(15))
	w.expect("a[0,15)xyz")
}

func TestCountOrDurationTimesEachWindowFromItsOwnFirstEvent(t *testing.T) {
	w := record(t, "batch:2/10s", window.Options{})
	w.add("a", 0, "p")
	w.add("a", 6, "q")
	w.expect("a[0,10)pq")
	w.add("a", 8, "r")
	w.Advance(at(17))
	w.expect()
	w.Advance(at(18))
	w.expect("a[8,18)r")
}

func TestIdleKeyIsFlushedAndStartsAfresh(t *testing.T) {
	w := record(t, "3", window.Options{IdleTimeout: 5 * time.Second})
	w.add("a", 0, "x")
	w.add("a", 4, "y")
	w.Advance(at(8))
	w.expect()
	w.Advance(at(9))
	w.add("a", 9, "z")
	w.Close()
	w.expect("a[0,2)xy partial", "a[0,1)z partial")
}

func TestKeyCapIsCountedAndReported(t *testing.T) {
	for _, spec := range []string{"5", "10s", "session:10s", "batch:5/10s"} {
		w := record(t, spec, window.Options{MaxKeys: 2})
		var refused string
		w.OnOverCap(func(e window.Event[string, string]) { refused += e.Key + e.Value })
		require.NoError(t, w.Add("z", 0, "0"))
		require.NoError(t, w.AddBatch([]string{"a", "b", "a", "c"}, []window.Time{0}, []string{"1", "2", "3", "4"}))
		w.add("d", 0, "5")
		require.Equal(t, "b2c4d5", refused, spec)
		require.Equal(t, window.Stats{Aggregated: 3, OverCap: 3, Keys: 2}, w.Stats(), spec)
		a, _ := w.Current("a")
		require.Equal(t, "13", a.Value, spec)

		w.Delete("z")
		w.add("b", 0, "6")
		require.Equal(t, 2, w.Stats().Keys, spec)
	}
}

func TestRoomUnderTheCapComesWhenAWindowHasFired(t *testing.T) {
	options := lag(0)
	options.MaxKeys = 1
	w := record(t, "10s", options)
	require.NoError(t, w.AddBatch([]string{"a", "b", "b"}, []window.Time{0, at(10), at(10)}, []string{"x", "-", "y"}))
	w.Close()
	w.expect("a[0,10)x", "b[10,20)y partial")
}

func TestBatchMeetsTheCapAsSingleEventsDo(t *testing.T) {
	for _, text := range []string{"3", "4/2", "10s", "10s/5s", "session:10s", "batch:3/10s"} {
		spec := mustParse(t, text)
		t.Run(text, rapid.MakeCheck(func(t *rapid.T) {
			options := lag(0)
			options.MaxKeys = rapid.IntRange(1, 4).Draw(t, "cap")
			if spec.Kind() == window.KindCount {
				options.IdleTimeout = 10 * time.Second
			}
			keys := rapid.SliceOfN(rapid.IntRange(0, 5), 1, 60).Draw(t, "keys")
			times, now := make([]window.Time, len(keys)), 0
			for i := range times {
				now += rapid.IntRange(0, 8).Draw(t, "gap")
				times[i] = at(now)
			}
			newKeyed := func() *window.Keyed[int, int, int64] {
				w, err := window.NewKeyed(spec, aggregate.Count[int](), ignore[int, int64], options)
				require.NoError(t, err)
				return w
			}
			singly, batched := newKeyed(), newKeyed()
			for i, key := range keys {
				require.NoError(t, singly.Add(key, times[i], key))
			}
			require.NoError(t, batched.AddBatch(keys, times, keys))
			require.Equal(t, singly.Stats(), batched.Stats())
		}))
	}
}

func TestEmitMayCallBack(t *testing.T) {
	w := record(t, "2s/1s", window.Options{})
	for i := range 600 { // more than are delivered at once
		w.add(fmt.Sprint(i), 0, "x")
	}
	w.then = func(r window.Result[string, string]) {
		if r.End == at(1) {
			w.add(r.Key, 0, "y")
			require.True(t, w.Delete(r.Key))
		}
	}
	w.Advance(at(1))
	require.Len(t, w.lines, 1200)
	for i := range 600 {
		require.Contains(t, w.lines[:600], fmt.Sprintf("%d[-1,1)x", i))
		require.Contains(t, w.lines[600:], fmt.Sprintf("%d[0,2)xy partial", i))
	}
}

func TestBadInputIsRefusedWhole(t *testing.T) {
	w, err := window.NewKeyed(mustParse(t, "1s"), aggregate.Count[int](), func(window.Result[any, int64]) {})
	require.NoError(t, err)
	two := []int{1, 2}
	for want, err := range map[string]error{
		"key NaN is not equal to itself":     w.Add(math.NaN(), 0, 1),
		"event 1: key [] cannot be compared": w.AddBatch([]any{1, []int{}}, []window.Time{0}, two),
		"is out of range":                    w.Add(1, window.At(time.Time{}), 1),
		"(event 1)":                          w.AddBatch([]any{1, 2}, []window.Time{0, window.MaxTime + 1}, two),
		"got 2 values for 1 keys":            w.AddBatch([]any{1}, []window.Time{0}, two),
		"got 0 times for 2 keys":             w.AddBatch([]any{1, 2}, nil, two),
	} {
		require.ErrorContains(t, err, want)
	}
	require.False(t, w.Delete([]int{}))
	require.Zero(t, w.Stats())
	w.Close()
	require.ErrorIs(t, w.Add(1, 0, 1), window.ErrClosed)
	require.ErrorIs(t, w.AddBatch(nil, nil, nil), window.ErrClosed)
}

type plainSum struct{}

func (plainSum) Init(acc *int) { *acc = 0 }
func (plainSum) Add(acc *int, values []int) {
	for _, v := range values {
		*acc += v
	}
}
func (plainSum) Result(acc *int) int { return *acc }

type mergeByValue struct{ plainSum }

func (mergeByValue) Merge(acc *int, later int) { *acc += later }

type mergeOnPointer struct{ plainSum }

func (*mergeOnPointer) Merge(acc, later *int) { *acc += *later }

func TestBadConfigurationIsRefused(t *testing.T) {
	build := func(spec window.Spec, agg aggregate.Aggregator[int, int, int], options ...window.Options) error {
		_, err := window.NewKeyed(spec, agg, func(window.Result[int, int]) {}, options...)
		return err
	}
	second := mustParse(t, "1s")
	_, countByTime := window.NewDuration(window.TumblingCount(3), plainSum{}, func(window.Result[struct{}, int]) {})
	_, noEmit := window.NewKeyed[int](second, plainSum{}, nil)
	for want, err := range map[string]error{
		"spec is empty":                       build(window.Spec{}, plainSum{}),
		"aggregator is nil":                   build(second, nil),
		"want Merge(acc, later *int)":         build(second, mergeByValue{}),
		"Merge has a pointer receiver":        build(second, mergeOnPointer{}),
		"lag -1s is below 0s":                 build(second, plainSum{}, lag(-1)),
		"MaxKeys -1 is below 0":               build(second, plainSum{}, window.Options{MaxKeys: -1}),
		"IdleTimeout 1s needs a count window": build(second, plainSum{}, window.Options{IdleTimeout: time.Second}),
		"got 2 Options":                       build(second, plainSum{}, lag(0), lag(1)),
		"use NewCount":                        countByTime,
		"emit is nil":                         noEmit,
	} {
		require.ErrorContains(t, err, want)
	}
	require.NoError(t, build(second, &mergeOnPointer{}))
}
