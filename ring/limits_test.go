package ring

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestRingTooLargeForMemoryIsRefused(t *testing.T) {
	_, bufferErr := NewBuffer[[1 << 20]byte](MaxCapacity)
	_, queueErr := NewQueue[[1 << 20]byte](MaxCapacity)
	for _, err := range []error{bufferErr, queueErr} {
		require.ErrorContains(t, err, "capacity 1073741824 needs")
	}
}

func TestLargestBufferWrapsAround(t *testing.T) {
	b, err := NewBuffer[struct{}](MaxCapacity)
	require.NoError(t, err)
	for range 5 {
		b.Push(make([]struct{}, MaxCapacity-1)...)
	}
	b.Discard(3)
	older, newer := b.Slices()
	require.Equal(t, []int{MaxCapacity - 3, 2, MaxCapacity - 5}, []int{b.Len(), len(older), len(newer)})
}

func TestReleaseDropsNoMoreThanWasPeeked(t *testing.T) {
	q := newQueue[int](t, 4)
	require.NoError(t, q.TryPush(1))
	q.Peek(4)
	require.NoError(t, q.TryPush(2))
	q.Release(3)
	q.Release(1)
	require.Equal(t, []int{2}, q.Peek(4))
	q.Release(-1)
	require.EqualValues(t, 1, q.Released())
}
