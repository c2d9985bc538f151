package batch_test

import (
	"context"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/sash/sash/aggregate"
	"github.com/sash/sash/batch"
	"github.com/sash/sash/internal/model"
	"github.com/sash/sash/window"
)

func TestPipelineMatchesModel(t *testing.T) {
	t.Run("Merge", matchesModel(model.Digest{}))
	t.Run("no Merge", matchesModel(aggregate.Collect[int64]()))
	t.Run("max", matchesModel(aggregate.Max[int64]()))
}

// matchesModel cuts a stream at random, and between cuts may restart the
// pipeline from a snapshot, with other shards and queues.
func matchesModel[Acc, Out any](agg aggregate.Aggregator[int64, Acc, Out]) func(*testing.T) {
	return rapid.MakeCheck(func(t *rapid.T) {
		ctx, config, events := context.Background(), model.DrawConfig(t), model.DrawEvents(t)
		want, got := model.New[int, int64](config), map[int][]window.Result[int, Out]{}
		var late []window.Event[int, int64]
		start := func() *batch.Pipeline[int, int64, Out] {
			options := batch.Options{
				Time: batch.Manual(), IdleTimeout: config.IdleTimeout,
				Shards: rapid.IntRange(1, 5).Draw(t, "shards"), QueueSize: rapid.SampledFrom([]int{1, 30, 300}).Draw(t, "queue"),
			}
			if config.Follow {
				options.Time = batch.EventTime(config.Lag)
			}
			p, err := batch.New(config.Spec, agg, func(_ context.Context, results []window.Result[int, Out]) error {
				for _, r := range results {
					got[r.Key] = append(got[r.Key], r)
				}
				return nil
			}, options)
			require.NoError(t, err)
			p.OnLate(func(e window.Event[int, int64]) { late = append(late, e) })
			t.Cleanup(func() { require.NoError(t, p.Close(ctx)) })
			return p
		}

		p := start()
		for longest := rapid.SampledFrom([]int{3, 30, 400}).Draw(t, "longest batch"); len(events) > 0; {
			n := rapid.IntRange(1, min(longest, len(events))).Draw(t, "batch")
			keys, times, values := model.Columns(events[:n])
			for i := range keys {
				want.Add(keys[i], times[i], values[i])
			}
			sent, err := p.SendBatchAt(ctx, keys, times, values)
			require.NoError(t, err)
			require.Equal(t, n, sent)
			events = events[n:]

			switch rapid.IntRange(0, 30).Draw(t, "then") {
			case 1, 2, 3:
				want.Advance(times[0] - 10)
				require.NoError(t, p.Advance(times[0]-10))
			case 4:
				require.NoError(t, p.Flush(ctx))
				require.Equal(t, model.ApplyAll(agg, want), got)
				require.Equal(t, want.Keys(), p.Stats().Keys)
				requireBalanced(t, p.Stats())
			case 5:
				snapshot, err := p.Suspend(ctx, nil)
				require.NoError(t, err)
				p = start()
				require.NoError(t, p.Restore(snapshot))
			}
		}
		want.Close()
		require.NoError(t, p.Close(ctx))
		require.Equal(t, model.ApplyAll(agg, want), got)
		slices.SortFunc(late, func(a, b window.Event[int, int64]) int { return int(a.Value - b.Value) })
		require.Equal(t, want.Late, late)
	})
}
