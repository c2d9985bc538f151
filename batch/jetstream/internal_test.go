package jetstream

import (
	"context"
	"log/slog"
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/stretchr/testify/require"

	"github.com/sash/sash/batch/jetstream/internal/embedded"
	"github.com/sash/sash/batch/store"
	"github.com/sash/sash/internal/testkit"
)

func openJob(t *testing.T, servers, partitions int) *Job {
	cluster, err := embedded.Start(t.TempDir(), servers)
	require.NoError(t, err)
	t.Cleanup(cluster.Stop)
	conn, err := nats.Connect(cluster.URL())
	require.NoError(t, err)
	t.Cleanup(conn.Close)
	j, err := Open(t.Context(), conn, Config{Name: "test", Partitions: partitions, Lease: time.Minute})
	require.NoError(t, err)
	return j
}

// Were each partition asked for in turn, a distant worker would run out of time
// before it came to the last ones.
func TestWorkerAsksOnlyForPartitionsThatAreFree(t *testing.T) {
	const partitions = 16
	j := openJob(t, 1, partitions)
	idle := func(int) (func(context.Context) error, func() uint64) {
		return func(ctx context.Context) error { <-ctx.Done(); return context.Cause(ctx) }, func() uint64 { return 0 }
	}
	first := &Worker{job: j, id: "first", prepare: idle}
	for partition := range partitions {
		l, err := first.acquire(t.Context(), partition)
		require.NoError(t, err)
		if partition == partitions-1 {
			l.release(t.Context())
		}
	}
	ctx, cancel := context.WithCancel(t.Context())
	s := &share{Worker: &Worker{job: j, id: "second", prepare: idle, logger: slog.New(slog.DiscardHandler)}, held: map[int]*lease{}}
	defer s.holding.Wait()
	defer cancel()
	before := j.conn.Stats().OutMsgs
	require.NoError(t, s.rebalance(ctx))
	require.Equal(t, []int{partitions - 1}, slices.Collect(maps.Keys(s.held)))
	require.EqualValues(t, 3, j.conn.Stats().OutMsgs-before)
}

func TestIdleInputTakesLittleMemory(t *testing.T) {
	in := &input[int]{job: openJob(t, 1, 1)}
	before := testkit.LiveHeap()
	require.NoError(t, in.subscribe(t.Context()))
	defer in.stop()
	require.Less(t, testkit.LiveHeap()-before, int64(1<<20))
}

func TestPartitionOfIsFNV1a(t *testing.T) {
	j := &Job{config: Config{Partitions: 251}}
	require.Equal(t, int(uint32(0xe40c292c)%251), j.PartitionOf("a"))
	require.Equal(t, int(uint32(0xbf9cf968)%251), j.PartitionOf("foobar"))
}

// This is the moment that the failover tests can only hope to hit: the old
// owner stops halfway through a commit, and wakes after the new one has gone on.
func TestOldOwnerCannotSaveOrPublish(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	j := openJob(t, 3, 1)
	own := func() (*ownedStore, *outbox[string]) {
		s, o := &ownedStore{checkpoints: j.checkpoints("0"), position: func() uint64 { return 0 }}, newOutbox[string](j, 0)
		mark, _, err := s.Load(ctx)
		require.NoError(t, err)
		require.NoError(t, o.Recover(ctx, mark))
		return s, o
	}

	oldStore, old := own()
	old.messages = [][]byte{[]byte("1"), []byte("2"), []byte("3")}
	mark := testkit.Sample(t, "outbox-1.mark", func() []byte {
		mark, _ := old.Prepare(ctx)
		return mark
	})
	_, err := oldStore.Save(ctx, mark, 0)
	require.NoError(t, err)
	require.NoError(t, old.log.append(ctx, 1, nats.Header{}, old.messages[0]))

	_, successor := own()
	successor.messages = [][]byte{[]byte("4")}
	require.NoError(t, successor.Commit(ctx, nil))
	require.NoError(t, old.Commit(ctx, nil))
	_, err = oldStore.Save(ctx, mark, 0)
	require.ErrorIs(t, err, store.ErrConflict)

	info, err := j.output.Info(ctx)
	require.NoError(t, err)
	var published string
	for sequence := range info.State.LastSeq {
		msg, err := j.output.GetMsg(ctx, sequence+1)
		require.NoError(t, err)
		published += string(msg.Data)
	}
	require.Equal(t, "1234", published)
}
