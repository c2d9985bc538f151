package jetstream_test

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sash/sash/batch/jetstream"
)

func twoWorkers(t *testing.T) (s *site, a, b *process) {
	t.Parallel()
	s = newSite(t, 3, jetstream.Config{})
	a, b = s.spawn(), s.spawn()
	s.shared(a, b)
	return s, a, b
}

func TestFailoverAfterSIGKILL(t *testing.T) {
	s, a, b := twoWorkers(t)
	a.kill()
	s.shared(b)
	c := s.spawn()
	s.shared(b, c)
	b.kill()
	s.verify(c)
}

func TestFailoverOfEachStreamsLeader(t *testing.T) {
	s, a, b := twoWorkers(t)
	for _, role := range []string{"out", "in_0", "state"} {
		var leader string
		s.until("there is a leader, and its replicas are current", true, func() bool {
			cluster := s.stream(role).CachedInfo().Cluster
			leader = cluster.Leader
			return len(cluster.Replicas) == 2 && cluster.Replicas[0].Current && cluster.Replicas[1].Current
		})
		s.cluster.StopServer(leader)
		s.shared(a, b)
		require.NoError(t, s.cluster.Restart())
	}
	s.verify(a, b)
}

func TestFailoverAsWorkersJoinAndLeaveUnderLoad(t *testing.T) {
	s, a, b := twoWorkers(t)
	c, d := s.spawn(), s.spawn()
	s.shared(a, b, c, d)
	s.stop(a)
	s.stop(b)
	s.shared(c, d)
	s.verify(c, d)
}

func TestFailoverThroughARestartOfEverything(t *testing.T) {
	s, a, b := twoWorkers(t)
	s.load()
	a.kill()
	b.kill()
	s.cluster.Stop()
	s.until("the connection is lost", false, s.conn.IsReconnecting)
	restarted := make(chan error)
	go func() { restarted <- s.cluster.Restart() }()
	other, err := jetstream.Open(s.ctx, s.conn, jetstream.Config{Name: "other", Partitions: 1})
	require.NoError(t, errors.Join(err, <-restarted))
	require.Equal(t, 3, other.Output().CachedInfo().Config.Replicas, "a job that was opened while there was no server to ask")
	c, d := s.spawn(), s.spawn()
	s.shared(c, d)
	s.verify(c, d)
}
