package load

import (
	"context"
	"errors"
	"runtime/pprof"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sys/cpu"

	"github.com/sash/sash/window"
)

// target is the sending side of a pipeline.
type target[K comparable, In any] interface {
	Send(context.Context, K, In) error
	SendAt(context.Context, K, window.Time, In) error
	TrySend(K, In) error
	TrySendAt(K, window.Time, In) error
	SendBatch(context.Context, []K, []In) (int, error)
	SendBatchAt(context.Context, []K, []window.Time, []In) (int, error)
}

// nowhere is a target that costs nothing, for the generator's own ceiling.
type nowhere[K comparable, In any] struct{}

func (nowhere[K, In]) Send(context.Context, K, In) error                 { return nil }
func (nowhere[K, In]) SendAt(context.Context, K, window.Time, In) error  { return nil }
func (nowhere[K, In]) TrySend(K, In) error                               { return nil }
func (nowhere[K, In]) TrySendAt(K, window.Time, In) error                { return nil }
func (nowhere[K, In]) SendBatch(context.Context, []K, []In) (int, error) { return 0, nil }
func (nowhere[K, In]) SendBatchAt(context.Context, []K, []window.Time, []In) (int, error) {
	return 0, nil
}

// events is a tape, unrolled into what is sent.
type events[K comparable, In any] struct {
	*tape
	names  []K
	values []In
	delays []time.Duration // in event time
}

// generator is the producers of one run. They claim events by number, and send
// all that they claim, so the events offered are exactly those below next.
type generator[K comparable, In any] struct {
	Config
	events[K, In]
	target    target[K, In]
	producers []*producer[K, In]
	start     time.Time
	running   sync.WaitGroup
	stopped   atomic.Bool

	_    cpu.CacheLinePad
	next atomic.Int64
	_    cpu.CacheLinePad
}

func newGenerator[K comparable, In any](c Config, e events[K, In]) *generator[K, In] {
	g := &generator[K, In]{Config: c, events: e}
	for range c.Producers {
		p := &producer[K, In]{generator: g, latency: newHistogram()}
		if c.eventTime() {
			p.times = make([]window.Time, c.step())
		}
		if c.Shed {
			p.refused = make([]int64, c.Keys)
		}
		g.producers = append(g.producers, p)
	}
	return g
}

// begin starts the producers, and returns a channel that closes when all have ended.
func (g *generator[K, In]) begin(t target[K, In], start time.Time) <-chan struct{} {
	g.target, g.start = t, start
	for i, p := range g.producers {
		g.running.Go(func() {
			pprof.Do(context.Background(), pprof.Labels("loadgen.producer", strconv.Itoa(i)), p.run)
		})
	}
	ended := make(chan struct{})
	go func() {
		g.running.Wait()
		close(ended)
	}()
	return ended
}

// end stops the producers and waits for them.
func (g *generator[K, In]) end() (err error) {
	g.stopped.Store(true)
	g.running.Wait()
	for _, p := range g.producers {
		err = errors.Join(err, p.err)
	}
	return err
}

func (g *generator[K, In]) schedule() schedule { return schedule{g.Rate, g.Burst} }

// ceiling returns the events a second that the producers offer to a target that
// costs nothing.
func ceiling[K comparable, In any](c Config, e events[K, In]) float64 {
	if c.simulated {
		return 0
	}
	if c.openLoop() {
		c.Rate, c.Duration = 1e15, time.Second // so that events are always due
	}
	g := newGenerator(c, e)
	g.begin(nowhere[K, In]{}, time.Now())
	time.Sleep(30 * time.Millisecond)
	_ = g.end() // nowhere has no errors
	return float64(g.next.Load()) / time.Since(g.start).Seconds()
}
