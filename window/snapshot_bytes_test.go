package window_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sash/sash/aggregate"
	"github.com/sash/sash/internal/model"
	"github.com/sash/sash/internal/snapshot"
	"github.com/sash/sash/window"
)

// savers take snapshots of a count window that is given values in batches. A batch of 1
// goes through Add, and with peek each is followed by Current.
type savers struct {
	name         string
	count, keyed func(t *testing.T, spec string, values []int64, batch int, peek bool) []byte
}

func saversOf[Acc, Out any](name string, agg aggregate.Aggregator[int64, Acc, Out]) savers {
	s := savers{name: name}
	s.count = func(t *testing.T, spec string, values []int64, batch int, peek bool) []byte {
		w := newCount(t, spec, agg)
		for run := range slices.Chunk(values, batch) {
			if batch == 1 {
				w.Add(run[0])
			} else {
				w.AddBatch(nil, run)
			}
			if peek {
				w.Current()
			}
		}
		data, err := w.AppendSnapshot(nil)
		require.NoError(t, err)
		return data
	}
	s.keyed = func(t *testing.T, spec string, values []int64, batch int, peek bool) []byte {
		w, err := window.NewKeyed(mustParse(t, spec), agg, func(window.Result[string, Out]) {}, window.Options{})
		require.NoError(t, err)
		for run := range slices.Chunk(values, batch) {
			if batch == 1 {
				require.NoError(t, w.Add("key", 0, run[0]))
			} else {
				require.NoError(t, w.AddBatch(slices.Repeat([]string{"key"}, len(run)), make([]window.Time, len(run)), run))
			}
			if peek {
				w.Current("key")
			}
		}
		data, err := w.AppendSnapshot(nil)
		require.NoError(t, err)
		return data
	}
	return s
}

// eachMomentOfCountWindows visits windows of integers before they are full, and after some laps.
func eachMomentOfCountWindows(t *testing.T, visit func(t *testing.T, s savers, spec string, values []int64)) {
	values := make([]int64, 2501)
	for i := range values {
		values[i] = int64(i*i%101 - 30)
	}
	for _, s := range []savers{
		saversOf("sum", aggregate.Sum[int64]()),
		saversOf("max", aggregate.Max[int64]()),
		saversOf("count", aggregate.Count[int64]()),
		saversOf("mean", aggregate.Mean[int64]()),
		saversOf("digest", model.Digest{}),
		saversOf("collect", aggregate.Collect[int64]()),
		saversOf("quantile", aggregate.Quantile[int64](0.9)),
		saversOf("distinctsum", aggregate.Pair(aggregate.Distinct[int64](), aggregate.Sum[int64]())),
		saversOf("list", growingList{}),
	} {
		t.Run(s.name, func(t *testing.T) {
			for _, spec := range []string{"7", "4/1", "10/3", "70/1", "141/2", "700/300"} {
				for _, events := range []int{1, 8, 69, 600, len(values)} {
					visit(t, s, spec, values[:events])
				}
			}
		})
	}
}

func TestSnapshotOfIntegersIsTheSameHoweverTheyWereBatched(t *testing.T) {
	eachMomentOfCountWindows(t, func(t *testing.T, s savers, spec string, values []int64) {
		count, keyed := s.count(t, spec, values, 1, false), s.keyed(t, spec, values, 1, false)
		for _, batch := range []int{2, 13, 300, len(values)} {
			for _, peek := range []bool{false, true} {
				const where = "%s after %d events in batches of %d, peeking: %v"
				require.Equal(t, count, s.count(t, spec, values, batch, peek), where, spec, len(values), batch, peek)
				require.Equal(t, keyed, s.keyed(t, spec, values, batch, peek), where, spec, len(values), batch, peek)
			}
		}
	})
}

// onlyState returns the layout and the bytes of the one state in a snapshot.
func onlyState(t *testing.T, kind string, data []byte) (layout string, state []byte) {
	r, err := snapshot.Format{Kind: kind, Version: 2}.OpenWhole(data)
	require.NoError(t, err)
	for range 4 { // the state's layout is the last of the texts
		layout = r.Text()
	}
	if kind == "keys" {
		r.Fixed() // the watermark
		require.Equal(t, 1, r.Len())
		require.Equal(t, "key", r.Text())
	}
	const checksum = 4
	end := len(data) - checksum
	return layout, data[end-r.Remaining() : end]
}

func TestCountAndKeyedStoreTheSameState(t *testing.T) {
	eachMomentOfCountWindows(t, func(t *testing.T, s savers, spec string, values []int64) {
		countLayout, count := onlyState(t, "cont", s.count(t, spec, values, 13, false))
		keyedLayout, keyed := onlyState(t, "keys", s.keyed(t, spec, values, 13, false))
		require.Equal(t, countLayout, keyedLayout)
		require.Equal(t, count, keyed, "%s after %d events", spec, len(values))
	})
}
