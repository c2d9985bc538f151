package jetstream_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sash/sash/aggregate"
	"github.com/sash/sash/batch/jetstream"
	"github.com/sash/sash/batch/store/storetest"
	"github.com/sash/sash/window"
)

type sum = window.Result[string, int64]

var sums = windowed(window.TumblingDuration(time.Second), aggregate.Sum[int64]())

func onePartition(t *testing.T) (*site, *reader[sum]) {
	t.Parallel()
	s := newSite(t, 1, jetstream.Config{Partitions: 1})
	return s, &reader[sum]{site: s}
}

func seconds(n int) window.Time { return window.Time(n) * window.Time(time.Second) }

func TestStoreKeepsTheContractAndOnlyTheLastCheckpoint(t *testing.T) {
	t.Parallel()
	s := newSite(t, 3, jetstream.Config{Partitions: 1})
	checkpoints, err := s.job.Store("mine")
	require.NoError(t, err)
	require.NoError(t, storetest.Check(s.ctx, checkpoints))
	s.until("old checkpoints are gone", false, func() bool { return s.stream("state").CachedInfo().State.Msgs == 1 })
}

func TestFiringLargerThanAMessageIsPublishedOnceThoughTheOutputIsPurged(t *testing.T) {
	s, output := onePartition(t)
	events := make([]event, 3000)
	for i := range events {
		events[i] = event{fmt.Sprintf("%01000d", i), 0, 1}
	}
	s.publish(append(events, event{"next", seconds(5), 7})...)
	_, stop := work(s, sums, workerOptions())
	s.until("the firing is published", false, func() bool { return output.catchUp() >= len(events) })
	require.NoError(t, stop())
	require.Equal(t, len(events), output.catchUp())

	require.NoError(t, s.job.Output().Purge(s.ctx))
	s.publish(event{"last", seconds(10), 0})
	work(s, sums, workerOptions())
	s.until("the next result comes", false, func() bool { return output.catchUp() > len(events) })
	require.Equal(t, []sum{{Key: "next", Start: seconds(5), End: seconds(6), Value: 7}}, output.values[len(events):])
}

func TestBadMessagesAreSetAsideAndAQuietPartitionFires(t *testing.T) {
	s, output := onePartition(t)
	bad := []string{`{"key":"a","value":100} {"key":`, `{"key":"a","time":9223372036854775807,"value":100}`, ``}
	for _, payload := range slices.Concat([]string{"{\n  \"key\": \"a\",\n  \"value\": 1\n}"}, bad, []string{`{"key":"a","value":2}`}) {
		_, err := s.js.Publish(s.ctx, "sash.test.in.0", []byte(payload))
		require.NoError(t, err)
	}
	require.Equal(t, []jetstream.PartitionStats{{Lag: 5}}, s.stats())
	options := workerOptions()
	options.Name, options.EventTime.Quiet = "only", time.Second
	work(s, sums, options)
	s.until("the window fires", false, func() bool { return output.catchUp() > 0 && s.stats()[0].Lag == 0 })
	require.Equal(t, []sum{{Key: "a", End: seconds(1), Value: 3}}, output.values)
	require.Len(t, output.rejected, len(bad))
	for i, msg := range output.rejected {
		require.Equal(t, bad[i], string(msg.Data))
	}
	require.Contains(t, output.rejected[1].Header.Get("Sash-Error"), "out of range")
	stats := s.stats()[0]
	require.True(t, strings.HasPrefix(stats.Owner, "only_") && stats.Rejected == 3, stats)
}

func TestFaultsStopTheWorkerWithTheCause(t *testing.T) {
	s, output := onePartition(t)
	s.publish(event{"a", 0, 1}, event{"a", seconds(5), 2})
	_, stop := work(s, sums, workerOptions())
	s.until("a result is published", false, func() bool { return output.catchUp() == 1 })
	require.NoError(t, stop())

	ended, _ := work(s, windowed(window.TumblingDuration(time.Minute), aggregate.Sum[int64]()), workerOptions())
	require.ErrorContains(t, <-ended, `its spec is "1s", not "1m"`)

	_, err := jetstream.Open(s.ctx, s.conn, jetstream.Config{Name: "test", Partitions: 2})
	require.ErrorIs(t, err, jetstream.ErrChanged)
	require.ErrorContains(t, err, "made with 1 partitions, not 2")

	s.publish(event{"a", seconds(5), 100})
	require.NoError(t, s.stream("in_0").Purge(s.ctx))
	s.publish(event{"a", seconds(10), 0})
	ended, _ = work(s, sums, workerOptions())
	err = <-ended
	require.ErrorIs(t, err, jetstream.ErrPurged)
	require.ErrorContains(t, err, "sequences 2 to 2")

	options := workerOptions()
	options.SkipPurged = true
	_, stop = work(s, sums, options)
	s.until("the worker goes on", false, func() bool { return output.catchUp() == 2 })
	require.EqualValues(t, 2, output.values[1].Value)
	require.NoError(t, stop())

	require.NoError(t, s.stream("state").Purge(s.ctx))
	ended, _ = work(s, sums, options)
	require.ErrorContains(t, <-ended, "the output is ahead of the checkpoint")
}

func TestBadConfigIsRefused(t *testing.T) {
	for want, config := range map[string]jetstream.Config{
		`Name "a.b"`:   {Name: "a.b", Partitions: 1},
		"Partitions 0": {Name: "a"},
		"Lease 1ms":    {Name: "a", Partitions: 1, Lease: time.Millisecond},
	} {
		_, err := jetstream.Open(t.Context(), nil, config)
		require.ErrorContains(t, err, want)
	}
}

func TestWorkerOutlastsAStreamThatRefusesWritesButNotOneThatIsGone(t *testing.T) {
	s, _ := onePartition(t)
	s.job.SetPatience(100 * time.Millisecond)
	limitOutput := func(bytes int64) {
		config := s.job.Output().CachedInfo().Config
		config.MaxBytes = bytes
		_, err := s.js.UpdateStream(s.ctx, config)
		require.NoError(t, err)
	}
	limitOutput(1)
	s.publish(event{Key: "a"})
	ended := echo[event](s)
	for _, owned := range []bool{true, false} {
		s.until("the worker takes the partition, and gives up", false, func() bool { return len(ended) > 0 || (s.stats()[0].Owner != "") == owned })
	}
	limitOutput(-1)
	require.Equal(t, s.sent, await[event](s, ended, 1).values)

	require.NoError(t, s.js.DeleteStream(s.ctx, "sash_test_in_0"))
	require.ErrorIs(t, <-ended, jetstream.ErrChanged)
}
