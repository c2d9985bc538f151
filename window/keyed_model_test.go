package window_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/sash/sash/aggregate"
	"github.com/sash/sash/internal/model"
	"github.com/sash/sash/window"
)

// pinned is a mergeable list that panics if its accumulator is copied.
type pinned struct{}

type pinnedList struct {
	Values []int64
	Self   *pinnedList `cbor:"-"`
}

func (l *pinnedList) check() {
	if l.Self != l {
		panic("accumulator copied, or used before Init")
	}
}

func (pinned) Init(acc *pinnedList) { acc.Values, acc.Self = acc.Values[:0], acc }

func (pinned) Add(acc *pinnedList, values []int64) {
	acc.check()
	acc.Values = append(acc.Values, values...)
}

func (p pinned) Merge(acc, later *pinnedList) {
	later.check()
	p.Add(acc, later.Values)
}

func (pinned) Result(acc *pinnedList) []int64 { return slices.Clone(acc.Values) }

func withoutMerge[In, Acc, Out any](agg aggregate.Aggregator[In, Acc, Out]) aggregate.Aggregator[In, Acc, Out] {
	return struct {
		aggregate.Aggregator[In, Acc, Out]
	}{agg}
}

// eachWay has a part for each way to slide, and one that needs none.
func eachWay() aggregate.Aggregator[int64, eachWayAcc, eachWayResult] {
	few := aggregate.Field(func(v int64) int64 { return v % 50 }, aggregate.Distinct[int64]())
	return aggregate.Pair(aggregate.Pair(few, model.Digest{}), aggregate.Pair(aggregate.Count[int64](), pinned{}))
}

type (
	eachWayAcc    = aggregate.Both[aggregate.Both[aggregate.Multiset[int64], model.Polynomial], aggregate.Both[int64, pinnedList]]
	eachWayResult = aggregate.Both[aggregate.Both[int64, uint64], aggregate.Both[int64, []int64]]
)

func TestKeyedMatchesModel(t *testing.T) {
	t.Run("flat Merge", matchesModel(model.Digest{}))
	t.Run("Merge with pointers", matchesModel(pinned{}))
	t.Run("collect", matchesModel(aggregate.Collect[int64]()))
	t.Run("flat, no Merge", matchesModel(withoutMerge(model.Digest{})))
	t.Run("pointers, no Merge", matchesModel(withoutMerge(pinned{})))
	t.Run("sum", matchesModel(aggregate.Sum[int64]()))
	t.Run("min", matchesModel(aggregate.Min[int64]()))
	t.Run("stats", matchesModel(aggregate.Stats[int64]()))
	t.Run("Retract", matchesModel(aggregate.Top[int64](2)))
	t.Run("FixedSize", matchesModel(aggregate.Field(func(v int64) string { return fmt.Sprint(v) }, aggregate.First[string]())))
	t.Run("pair of each way", matchesModel(eachWay()))
}

func matchesModel[Acc, Out any](agg aggregate.Aggregator[int64, Acc, Out]) func(*testing.T) {
	return rapid.MakeCheck(func(t *rapid.T) {
		config, events := model.DrawConfig(t), model.DrawEvents(t)
		run := newModelRun(t, config, agg)
		longest := rapid.SampledFrom([]int{1, 10, 400}).Draw(t, "longest batch")
		for rest := events; len(rest) > 0; {
			n := rapid.IntRange(1, min(longest, len(rest))).Draw(t, "batch")
			run.add(rest[:n])
			run.interrupt(rest[n-1])
			rest = rest[n:]
		}
		run.want.Close()
		run.engine.Close()

		require.Equal(t, model.ApplyAll(agg, run.want), run.got)
		require.Equal(t, run.want.Late, run.late)
		stats := run.engine.Stats()
		require.EqualValues(t, len(events)-len(run.late), run.earlier+stats.Aggregated)
		require.Zero(t, stats.Keys)
	})
}

// modelRun gives an engine and the model the same calls.
type modelRun[Acc, Out any] struct {
	t       *rapid.T
	config  model.Config
	agg     aggregate.Aggregator[int64, Acc, Out]
	want    *model.Model[int, int64]
	engine  *window.Keyed[int, int64, Out]
	got     map[int][]window.Result[int, Out]
	late    []window.Event[int, int64]
	earlier uint64 // events aggregated before the last restore
}

func newModelRun[Acc, Out any](t *rapid.T, config model.Config, agg aggregate.Aggregator[int64, Acc, Out]) *modelRun[Acc, Out] {
	r := &modelRun[Acc, Out]{t: t, config: config, agg: agg, want: model.New[int, int64](config), got: map[int][]window.Result[int, Out]{}}
	r.engine = r.newEngine()
	return r
}

func (r *modelRun[Acc, Out]) newEngine() *window.Keyed[int, int64, Out] {
	engine, err := window.NewKeyed(r.config.Spec, r.agg, func(result window.Result[int, Out]) {
		r.got[result.Key] = append(r.got[result.Key], result)
	}, r.config.Options())
	require.NoError(r.t, err)
	engine.OnLate(func(e window.Event[int, int64]) { r.late = append(r.late, e) })
	return engine
}

func (r *modelRun[Acc, Out]) add(events []window.Event[int, int64]) {
	keys, times, values := model.Columns(events)
	var marks []window.Time
	switch rapid.IntRange(0, 5).Draw(r.t, "way in") {
	case 0:
		for i := range keys {
			r.want.Add(keys[i], times[i], values[i])
			require.NoError(r.t, r.engine.Add(keys[i], times[i], values[i]))
		}
		return
	case 1:
		times = times[:1]
	case 2:
		mark := window.MinTime
		for _, t := range times {
			marks, mark = append(marks, mark), max(mark, t-15)
		}
	}
	for i := range keys {
		if marks != nil {
			r.want.Advance(marks[i])
		}
		r.want.Add(keys[i], times[i%len(times)], values[i])
	}
	require.NoError(r.t, r.engine.AddWithWatermarks(keys, times, marks, values))
}

func (r *modelRun[Acc, Out]) interrupt(last window.Event[int, int64]) {
	switch rapid.IntRange(0, 19).Draw(r.t, "interruption") {
	case 1, 2, 3:
		t := last.Time + window.Time(rapid.IntRange(-30, 5).Draw(r.t, "advance"))
		r.want.Advance(t)
		r.engine.Advance(t)
	case 4, 5:
		want, wantOK := r.want.Current(last.Key)
		got, ok := r.engine.Current(last.Key)
		require.Equal(r.t, wantOK, ok)
		if ok {
			require.Equal(r.t, model.Apply(r.agg, want), got)
		}
	case 6:
		snapshot, err := r.engine.AppendSnapshot(nil)
		require.NoError(r.t, err)
		r.earlier += r.engine.Stats().Aggregated
		r.engine = r.newEngine()
		require.NoError(r.t, r.engine.Restore(snapshot))
	case 10:
		require.Equal(r.t, r.want.Delete(last.Key), r.engine.Delete(last.Key))
	}
	require.Equal(r.t, r.want.Keys(), r.engine.Stats().Keys)
	require.Len(r.t, r.got[last.Key], len(r.want.Results[last.Key]), "a result is early or held back")
	if due, ok := r.engine.Due(); ok {
		require.Greater(r.t, due, r.engine.Watermark())
	}
}

func TestKeysCrossTheChunksOfTheirRingsWithinABatch(t *testing.T) {
	const size = 100
	var got [3][]int64
	w, err := window.NewKeyed(window.SlidingCount(size, 1), aggregate.Sum[int64](), func(r window.Result[int, int64]) { got[r.Key] = append(got[r.Key], r.Value) })
	require.NoError(t, err)
	keys, values := make([]int, 1500), make([]int64, 1500)
	var want [3][]int64
	var sums [3]int64
	for i := range keys {
		key := i % 3
		keys[i], values[i] = key, int64(i*i%101)
		if sums[key] += values[i]; i >= 3*size {
			sums[key] -= values[i-3*size]
		}
		want[key] = append(want[key], sums[key])
	}
	require.NoError(t, w.AddBatch(keys, nil, values))
	require.Equal(t, want, got)
}
