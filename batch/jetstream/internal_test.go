package jetstream

import (
	"testing"

	"github.com/nats-io/nats.go"
	"github.com/stretchr/testify/require"

	"github.com/sash/sash/batch/jetstream/internal/embedded"
	"github.com/sash/sash/batch/store"
	"github.com/sash/sash/internal/testkit"
)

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
	cluster, err := embedded.Start(t.TempDir(), 3)
	require.NoError(t, err)
	defer cluster.Stop()
	conn, err := nats.Connect(cluster.URL())
	require.NoError(t, err)
	defer conn.Close()
	j, err := Open(ctx, conn, Config{Name: "test", Partitions: 1})
	require.NoError(t, err)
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
	_, err = oldStore.Save(ctx, mark, 0)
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
