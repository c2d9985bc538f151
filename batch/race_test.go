package batch_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sash/sash/aggregate"
	"github.com/sash/sash/batch"
	"github.com/sash/sash/internal/pause"
	"github.com/sash/sash/window"
)

// storm is senders that count up, each on a key of its own and by every method,
// until something ends the pipeline.
type storm struct {
	t        *testing.T
	p        *batch.Pipeline[int, int, []int]
	ctx      context.Context
	cancel   func()
	accepted [4]int
	received [4]int
	fault    atomic.Pointer[func() error] // what the sink does in place of its work
}

func (s *storm) start(spec string, options batch.Options) {
	var err error
	s.p, err = batch.New(mustParse(s.t, spec), aggregate.Collect[int](), func(_ context.Context, results []window.Result[int, []int]) error {
		if fault := s.fault.Load(); fault != nil {
			return (*fault)()
		}
		s.receive(results)
		return nil
	}, options)
	require.NoError(s.t, err)
}

func (s *storm) receive(results []window.Result[int, []int]) {
	for _, r := range results {
		for _, v := range r.Value {
			if v != s.received[r.Key] {
				s.t.Errorf("key %d: got event %d, want %d", r.Key, v, s.received[r.Key])
			}
			s.received[r.Key] = v + 1
		}
	}
}

func (s *storm) send(key int) {
	for next := &s.accepted[key]; s.ctx.Err() == nil; runtime.Gosched() {
		var err error
		n := 1
		switch rand.IntN(8) {
		case 0:
			values := make([]int, rand.IntN(30))
			for i := range values {
				values[i] = *next + i
			}
			n, err = s.p.SendBatch(s.ctx, repeat(key, len(values)), values)
			*next += n
			n = 0
		case 1:
			n, err = 0, s.p.Flush(s.ctx)
		case 2, 3, 4:
			err = s.p.TrySend(key, *next)
		default:
			err = s.p.Send(s.ctx, key, *next)
		}
		if err == nil {
			*next += n
		} else if !errors.Is(err, batch.ErrFull) {
			return
		}
	}
}

func (s *storm) failWith(fault func() error) []byte {
	s.fault.Store(&fault)
	return nil
}

// switchAtEachStep has goroutines switch inside the protocols, under the pause tag.
func switchAtEachStep() (stop func()) {
	return pause.Visit(func(string) {
		if rand.IntN(3) == 0 {
			runtime.Gosched()
		}
	})
}

func TestEveryEndingRacesWithSends(t *testing.T) {
	defer switchAtEachStep()()
	endings := map[string]func(*storm) (snapshot []byte){
		"Close":      func(s *storm) []byte { assert.NoError(s.t, s.p.Close(context.Background())); return nil },
		"cancel":     func(s *storm) []byte { s.cancel(); return nil },
		"sink error": func(s *storm) []byte { return s.failWith(func() error { return errors.New("down") }) },
		"panic":      func(s *storm) []byte { return s.failWith(func() error { panic("boom") }) },
		"Goexit":     func(s *storm) []byte { return s.failWith(func() error { runtime.Goexit(); return nil }) },
		"expired Close": func(s *storm) []byte {
			s.cancel()
			_ = s.p.Close(s.ctx) // the next Close reports the same
			return nil
		},
		"Suspend": func(s *storm) []byte {
			snapshot, err := s.p.Suspend(context.Background(), nil)
			assert.NoError(s.t, err)
			return snapshot
		},
	}
	for _, procs := range []int{1, 2, 8} {
		for name, end := range endings {
			t.Run(fmt.Sprintf("%s/%d procs", name, procs), func(t *testing.T) {
				defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(procs))
				for round := range 18 {
					options := batch.Options{Shards: 1 + round%2*2, QueueSize: []int{1, 16, 128}[round/6]}
					raceEnding(t, []string{"3", "50us", "batch:4/20us"}[round%3], options, end)
				}
			})
		}
	}
}

func raceEnding(t *testing.T, spec string, options batch.Options, end func(*storm) []byte) {
	s := &storm{t: t}
	s.ctx, s.cancel = context.WithCancel(t.Context())
	defer s.cancel()
	s.start(spec, options)
	var senders sync.WaitGroup
	for key := range s.accepted {
		senders.Go(func() { s.send(key) })
	}
	for enough := rand.Uint64N(200); s.p.Stats().Accepted < enough; {
		runtime.Gosched()
	}
	snapshot := end(s)
	senders.Wait()
	err, stats := s.p.Close(t.Context()), s.p.Stats()

	requireBalanced(t, stats)
	require.EqualValues(t, s.accepted[0]+s.accepted[1]+s.accepted[2]+s.accepted[3], stats.Accepted)
	if dropped, ok := errors.AsType[*batch.DropError](err); ok {
		require.Equal(t, dropped.Events, stats.Dropped)
		return
	}
	if failed, ok := errors.AsType[*batch.SinkError[int, []int]](err); ok {
		s.receive(failed.Undelivered)
	} else {
		require.NoError(t, err)
	}
	if snapshot != nil {
		s.start(spec, batch.Options{Shards: 2})
		require.NoError(t, errors.Join(s.p.Restore(snapshot), s.p.Close(t.Context())))
	}
	require.Equal(t, s.accepted, s.received)
	require.Zero(t, stats.Late+stats.Dropped)
}
