package ring

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/anishathalye/porcupine"
	"github.com/stretchr/testify/require"

	"github.com/sash/sash/internal/pause"
)

// call is a push of a value above 0, a close, or the removal of one value.
type call struct {
	push, removed int
	close         bool
	err           error
}

type queueState struct {
	values []int
	closed bool
}

// queueModel is a bounded queue, but a Peek that finds nothing is not part of a
// history: a producer paused between claim and stamp may cause one.
func queueModel(capacity int) porcupine.Model {
	return porcupine.Model{
		Init: func() any { return queueState{} },
		Step: func(state, input, _ any) (bool, any) {
			s, c := state.(queueState), input.(call)
			switch {
			case c.close:
				return true, queueState{s.values, true}
			case c.removed > 0:
				return len(s.values) > 0 && s.values[0] == c.removed, queueState{s.values[min(1, len(s.values)):], s.closed}
			case errors.Is(c.err, ErrClosed):
				return s.closed, s
			case errors.Is(c.err, ErrFull):
				return !s.closed && len(s.values) == capacity, s
			}
			return !s.closed && len(s.values) < capacity, queueState{append(slices.Clip(s.values), c.push), false}
		},
		Equal: func(a, b any) bool { return fmt.Sprint(a) == fmt.Sprint(b) },
	}
}

func TestQueueIsLinearizable(t *testing.T) {
	defer pause.Visit(func(string) { // under the pause tag, switch goroutines at each step
		for range rand.IntN(3) {
			runtime.Gosched()
		}
	})()
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	for round := range 150 {
		runtime.GOMAXPROCS([]int{1, 2, 8}[round/50])
		capacity := 1 + round%3
		history := queueHistory(newQueue[int](t, capacity))
		require.True(t, porcupine.CheckOperations(queueModel(capacity), history), "%+v", history)
	}
}

func queueHistory(q *Queue[int]) (history []porcupine.Operation) {
	var clock atomic.Int64
	var mu sync.Mutex
	record := func(do func() call) {
		start := clock.Add(1)
		c := do()
		end := clock.Add(1)
		mu.Lock()
		if c != (call{}) {
			history = append(history, porcupine.Operation{Input: c, Call: start, Return: end})
		}
		mu.Unlock()
		runtime.Gosched()
	}
	var clients sync.WaitGroup
	for producer := range 3 {
		clients.Go(func() {
			for i := range 8 {
				v := 1 + 8*producer + i
				record(func() call { return call{push: v, err: q.TryPush(v)} })
			}
			record(func() call { q.Close(); return call{close: true} })
		})
	}
	for range 40 {
		record(func() (c call) {
			if run := q.Peek(1); len(run) > 0 {
				c.removed = run[0]
				q.Release(1)
			}
			return c
		})
	}
	clients.Wait()
	return history
}
