//go:build unix

package jetstream_test

import (
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestFailoverOfAWorkerPausedPastItsLease(t *testing.T) {
	s, a, b := twoWorkers(t)
	for _, pair := range [][2]*process{{a, b}, {b, a}} {
		s.load()
		require.NoError(t, pair[0].Process.Signal(syscall.SIGSTOP))
		s.shared(pair[1])
		require.NoError(t, pair[0].Process.Signal(syscall.SIGCONT))
		s.shared(a, b)
	}
	s.verify(a, b)
}
