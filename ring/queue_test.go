package ring

import (
	"math"
	"runtime"
	"sync"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/cpu"

	"github.com/sash/sash/internal/testkit"
)

func newQueue[T any](t *testing.T, capacity int) *Queue[T] {
	q, err := NewQueue[T](capacity)
	require.NoError(t, err)
	return q
}

func TestQueueIsFullOnlyAtItsCapacity(t *testing.T) {
	q := newQueue[int](t, 64)
	var producers sync.WaitGroup
	for range 4 {
		producers.Go(func() {
			for i := range 16 {
				assert.NoError(t, q.TryPush(i))
			}
		})
	}
	producers.Wait()
	require.ErrorIs(t, q.TryPush(65), ErrFull)
	q.Close()
	require.ErrorIs(t, q.TryPush(65), ErrClosed)
	require.Len(t, q.Peek(100), 64)
	require.EqualValues(t, 64, q.Pushed())
}

func TestQueueKeepsEachProducersOrderAcrossWrapAround(t *testing.T) {
	const producers, each = 4, 3000
	for _, capacity := range []int{1, 3, 64} {
		q := newQueue[[2]int](t, capacity)
		const start = math.MaxUint32 - 1000 // the stamps wrap on the way
		q.tail.Store(start)
		q.head.Store(start)
		for p := range producers {
			go func() {
				for i := range each {
					for q.TryPush([2]int{p, i}) != nil {
						runtime.Gosched()
					}
				}
			}()
		}
		var next [producers]int
		for q.Released() < start+producers*each {
			run := q.Peek(5)
			for _, v := range run {
				require.Equal(t, next[v[0]], v[1])
				next[v[0]]++
			}
			q.Release(len(run))
			runtime.Gosched()
		}
	}
}

func TestReleaseDropsPointers(t *testing.T) {
	q := newQueue[*int](t, 1)
	require.NoError(t, q.TryPush(new(1)))
	q.Release(len(q.Peek(1)))
	require.Nil(t, q.values[0])
}

func TestQueueCountersHaveACacheLineEach(t *testing.T) {
	var q Queue[int]
	line := unsafe.Sizeof(cpu.CacheLinePad{})
	require.Greater(t, unsafe.Offsetof(q.tail)-unsafe.Offsetof(q.capacity), line)
	require.Greater(t, unsafe.Offsetof(q.head)-unsafe.Offsetof(q.tail), line)
}

func TestNothingAllocatesOnceMade(t *testing.T) {
	q, w, now := newQueue[int](t, 8), NewWheel(), int64(0)
	b, err := NewBuffer[int](8)
	require.NoError(t, err)
	testkit.NoAllocs(t, func() {
		now += 1000
		b.Push(1, 2, 3)
		w.Schedule(1, now+5000)
		w.Schedule(1, now)
		w.Schedule(2, now+1)
		if id, _, ok := w.Expire(now); !ok || id != 1 || !w.Cancel(2) || q.TryPush(1) != nil {
			t.Fatal("a timer or a value is missing")
		}
		q.Release(len(q.Peek(8)))
	})
}
