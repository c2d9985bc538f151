package batch_test

import (
	"errors"
	"math"
	"strconv"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/require"

	"github.com/sash/sash/aggregate"
	"github.com/sash/sash/batch"
	"github.com/sash/sash/internal/testkit"
	"github.com/sash/sash/internal/testkit/bubble"
	"github.com/sash/sash/window"
)

func TestMostShardsAndFeeds(t *testing.T) {
	const keys = 3000
	options := batch.Options{Time: recorded(0), Shards: batch.MaxShards, QueueSize: 1024}
	for i := range batch.MaxFeeds {
		options.Feeds = append(options.Feeds, strconv.Itoa(i))
	}
	testkit.Budget(t, 128<<20, func() {
		p, err := batch.New(mustParse(t, "1s"), aggregate.Count[int](), discard[int, int64], options)
		require.NoError(t, err)
		all := make([]int, keys)
		for i := range all {
			all[i] = i
		}
		for i, name := range options.Feeds {
			feed, err := p.Feed(name)
			require.NoError(t, err)
			if i == 0 {
				_, err = feed.SendBatchAt(t.Context(), all, make([]window.Time, keys), all)
			}
			require.NoError(t, errors.Join(err, feed.SendAt(t.Context(), 0, bubble.At(0), 0)))
		}
		require.NoError(t, p.Flush(t.Context()))
		require.EqualValues(t, keys, p.Stats().Delivered)
		require.NoError(t, p.Close(t.Context()))
	})
}

func TestRoomForHugeValuesIsRefusedBeforeItIsTaken(t *testing.T) {
	testkit.Budget(t, 1<<20, func() {
		_, err := batch.New(mustParse(t, "1s"), aggregate.Count[[1 << 15]byte](), discard[int, int64], batch.Options{Shards: 4})
		require.ErrorContains(t, err, "QueueSize 8192 with Shards 4 needs")
	})
}

func TestTimesAtTheEndsOfTheRange(t *testing.T) {
	const longest = window.MaxDuration
	for _, spec := range []window.Spec{window.TumblingDuration(1), window.TumblingDuration(longest), window.Session(longest)} {
		for _, kind := range []batch.Time{batch.Manual(), batch.EventTime(longest).Recorded(), batch.EventTime(longest).WithTolerance(longest)} {
			synctest.Test(t, func(t *testing.T) {
				r := newRig(t, spec.String(), batch.Options{Time: kind, Shards: 2})
				for _, stamp := range []window.Time{window.MinTime, window.MaxTime} {
					require.NoError(t, errors.Join(sendTen(t, r, "a", stamp, ""), r.TrySendAt("b", stamp, "")))
				}
				for _, stamp := range []window.Time{window.MinTime - 1, window.MaxTime + 1} {
					require.ErrorContains(t, sendTen(t, r, "a", stamp, ""), "out of range")
					require.ErrorContains(t, r.TrySendAt("b", stamp, ""), "out of range")
				}
				require.NoError(t, errors.Join(r.Advance(math.MaxInt64), sendTen(t, r, "a", window.MaxTime, "")))
				synctest.Wait()
				stats := r.Stats()
				require.Equal(t, []uint64{22, 10, 4}, []uint64{stats.Aggregated, stats.Late, stats.Delivered})
			})
		}
	}
}
