package load

import (
	"context"
	"errors"
	"math/rand/v2"
	"runtime"
	"runtime/pprof"
	"time"

	"github.com/sash/sash/aggregate"
	"github.com/sash/sash/batch"
	"github.com/sash/sash/window"
)

// grace is how long past the end an open loop may take to send what was due.
const grace = 100 * time.Millisecond

// trial is one run, from its generator through the pipeline to its receiver.
type trial[K comparable, In, Out any] struct {
	Config
	generator *generator[K, In]
	pipeline  *batch.Pipeline[K, In, Out]
	receiver  *receiver[K, In, Out]
	outcome   Outcome
}

// Drive runs a pipeline under a valid Config. If ctx ends first, it drains and
// reports on what it has sent. A mismatch is no error: see Outcome.Verified.
func Drive[K comparable, In, Acc, Out any](ctx context.Context, c Config, keys Keyspace[K], agg aggregate.Aggregator[In, Acc, Out], w Workload[In, Out]) (_ Outcome, err error) {
	random := rand.New(rand.NewPCG(3, 4))
	e := events[K, In]{tape: newTape(c, random)}
	e.names, e.values = unroll(e.tape, c.step(), keys.name), unroll(e.tape, c.step(), w.Value)
	if c.eventTime() {
		e.delays = unroll(e.tape, c.step(), func(int) time.Duration { return drawDelay(c, random) })
	}
	t := &trial[K, In, Out]{
		Config:    c,
		generator: newGenerator(c, e),
		receiver:  &receiver[K, In, Out]{Config: c, Workload: w, tape: e.tape, index: keys.index, latency: newHistogram()},
		outcome:   Outcome{Config: c, Ceiling: ceiling(c, e)},
	}
	if c.Window.Kind() == window.KindCountOrDuration {
		t.receiver.filled = make([]int64, c.Keys)
	}
	monitor := newMonitor(c, &t.generator.next, &t.receiver.results)
	if t.pipeline, err = batch.New(c.Window, agg, t.receiver.sink, c.pipelineOptions()); err != nil {
		return Outcome{}, err
	}
	t.pipeline.OnLate(t.receiver.onLate)
	err = t.measure(ctx, monitor)
	t.receiver.closing.Store(true)
	if err == nil && c.MemProfile != nil {
		runtime.GC() // a heap profile is as of the last collection
		err = pprof.WriteHeapProfile(c.MemProfile)
	}
	if err = errors.Join(err, t.pipeline.Close(context.WithoutCancel(ctx))); err != nil {
		return Outcome{}, err
	}
	t.settle()
	return t.outcome, nil
}

// measure sends for the duration, and waits until all of it is aggregated.
func (t *trial[K, In, Out]) measure(ctx context.Context, m *monitor) error {
	if t.CPUProfile != nil {
		if err := pprof.StartCPUProfile(t.CPUProfile); err != nil {
			return err
		}
		defer pprof.StopCPUProfile()
	}
	g, o, start := t.generator, &t.outcome, time.Now()
	t.receiver.start = start
	ended := g.begin(t.pipeline, start)
	if o.Interrupted = !m.watch(ctx, start); t.openLoop() && !o.Interrupted {
		select {
		case <-ended:
		case <-time.After(grace):
		}
	}
	stopped := time.Since(start)
	if err := errors.Join(g.end(), t.pipeline.Flush(context.WithoutCancel(ctx))); err != nil {
		return err
	}
	elapsed := time.Since(start)
	m.finish(o)

	latency := newHistogram()
	if t.openLoop() {
		due := min(stopped, t.Duration) - 1
		if o.Interrupted {
			due -= grace
		}
		// Events that never got their turn have waited longest, so they count too.
		const latencyGroups = 1000
		next := g.next.Load()
		o.Unsent = max(0, g.schedule().dueBy(due)-next)
		latency.recordRun(g.schedule(), next, next+o.Unsent, elapsed, latencyGroups)
	}
	for _, p := range g.producers {
		latency.Merge(p.latency.Histogram)
	}
	o.SendLatency, o.Seconds = latency.summary(), max(elapsed, 1).Seconds()
	o.ResultsPerSecond = float64(t.receiver.results.Load()) / o.Seconds
	return nil
}

// settle holds the results of the closed pipeline against what was sent.
func (t *trial[K, In, Out]) settle() {
	g, r, o := t.generator, t.receiver, &t.outcome
	l := ledger{spec: t.Window, results: r.results.Load(), weight: r.weight, lateWeight: r.lateWeight}
	offered := g.next.Load()
	for key := range int(t.Keys) {
		events := g.count(key, offered)
		if t.Shed {
			for _, p := range g.producers {
				events -= p.refused[key]
			}
		}
		l.add(events, r.WeightOf(key))
	}
	for _, p := range g.producers {
		for _, s := range p.overdue {
			for i := s.from; i < s.to; i++ {
				l.overdueWeight += r.WeightOf(int(g.keys[i%g.length()]))
			}
		}
	}
	stats := t.pipeline.Stats()
	o.Events, o.Refused, o.Late, o.Results = l.accepted, offered-l.accepted, int64(stats.Late), l.results
	o.EventsPerSecond, o.ResultLatency = float64(o.Events)/o.Seconds, r.latency.summary()
	if err := l.check(stats); err != nil {
		o.Mismatch = err.Error()
	}
	o.Verified = o.Mismatch == ""
}
