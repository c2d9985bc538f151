package main

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"time"

	"github.com/destel/rill"
	"github.com/samber/ro"

	"github.com/sash/sash/aggregate"
	"github.com/sash/sash/batch"
	"github.com/sash/sash/batch/store"
	"github.com/sash/sash/batch/stream"
	"github.com/sash/sash/window"
)

func streamRows() []row {
	return []row{
		{id: "stream/pipeline", speedup: 1 / 1.5, build: topologyMatch("bare pipeline", barePipeline)},
		{id: "stream/ro", speedup: 5, build: topologyMatch("samber/ro", roJob)},
		{id: "stream/rill", speedup: 5, build: topologyMatch("rill", rillJob)},
		{id: "stream/checkpoint", speedup: 0.95, build: checkpointMatch},
		{id: "snapshot/1M", limit: 50 * time.Millisecond, build: snapshotMatch},
	}
}

// The job: scale each value, drop about one in eight, and sum each key's by the hundred.
const jobWindow = 100

func scale(e event) event      { return event{e.key, 3*e.value + 1} }
func significant(e event) bool { return e.value > -2250 }
func eventKey(e event) int64   { return e.key }
func eventValue(e event) int64 { return e.value }

func jobTopology(source stream.Source[event]) stream.Stream[window.Result[int64, int64]] {
	kept := stream.Map(stream.From(source), scale).Filter(significant)
	return stream.Window(stream.MapValues(stream.KeyBy(kept, eventKey), eventValue), window.TumblingCount(jobWindow), aggregate.Sum[int64]())
}

func randomEvents(n, distinct int) []event {
	events, values := make([]event, n), randomValues[int64](n)
	for i, key := range randomKeys(n, distinct, intKey) {
		events[i] = event{key, values[i]}
	}
	return events
}

// job starts a way to do the job, and returns what puts events through it.
type job func(m *match, emit func(sum int64)) (process func([]event))

func topologyMatch(name string, rival job) func(*match) error {
	return func(m *match) error {
		var got, want digest
		events, trial := randomEvents(1<<18, 1000), new(match)
		topologyJob(trial, got.add)(events)
		rival(trial, want.add)(events)
		trial.close()
		side := func(name string, start job) *contestant {
			process := start(m, func(int64) {})
			return &contestant{name: name, step: func() int { process(events); return len(events) }}
		}
		m.add(side("map, filter, key, count 100", topologyJob), side(name, rival))
		return got.check(&want)
	}
}

// feeder is a source that gives each slice that it is sent, and says when it has.
type feeder struct {
	slices chan []event
	taken  chan struct{}
	rest   []event
}

func (f *feeder) Next(_ context.Context, dst []event) ([]event, error) {
	if len(f.rest) == 0 {
		if f.rest = <-f.slices; f.rest == nil {
			return dst, io.EOF
		}
	}
	n := min(batchLen, len(f.rest))
	if dst, f.rest = append(dst, f.rest[:n]...), f.rest[n:]; len(f.rest) == 0 {
		f.taken <- struct{}{}
	}
	return dst, nil
}

func topologyJob(m *match, emit func(int64)) func([]event) {
	f, done := &feeder{slices: make(chan []event), taken: make(chan struct{})}, make(chan error)
	go func() {
		done <- jobTopology(f).Peek(func(r window.Result[int64, int64]) {
			if !r.Partial {
				emit(r.Value)
			}
		}).Run(background)
	}()
	m.cleanup = append(m.cleanup, func() { close(f.slices); check(<-done) })
	return func(events []event) { f.slices <- events; <-f.taken }
}

// barePipeline has the stages written out in one loop.
func barePipeline(m *match, emit func(int64)) func([]event) {
	p := must(batch.New(window.TumblingCount(jobWindow), aggregate.Sum[int64](), func(_ context.Context, results []window.Result[int64, int64]) error {
		for _, r := range results {
			if !r.Partial {
				emit(r.Value)
			}
		}
		return nil
	}, batch.Options{}))
	m.cleanup = append(m.cleanup, func() { check(p.Close(background)) })
	keys, values := make([]int64, batchLen), make([]int64, batchLen)
	return func(events []event) {
		for ; len(events) > 0; events = events[batchLen:] {
			n := 0
			for _, e := range events[:batchLen] {
				if e = scale(e); significant(e) {
					keys[n], values[n] = e.key, e.value
					n++
				}
			}
			must(p.SendBatch(background, keys[:n], values[:n]))
		}
	}
}

func roJob(_ *match, emit func(int64)) func([]event) {
	return func(events []event) {
		groups := ro.Pipe3(ro.FromSlice(events), ro.Map(scale), ro.Filter(significant), ro.GroupBy(eventKey))
		groups.Subscribe(ro.OnNext(func(group ro.Observable[event]) {
			ro.Pipe2(group, ro.Map(eventValue), ro.BufferWithCount[int64](jobWindow)).Subscribe(ro.OnNext(func(values []int64) {
				if len(values) == jobWindow {
					emit(plainSum(values))
				}
			}))
		})).Wait()
	}
}

// rillJob ends in a map of its own, since rill has no keyed window.
func rillJob(_ *match, emit func(int64)) func([]event) {
	windows := &countMap[int64]{jobWindow, map[int64]*keyState{}, func(_, sum int64) { emit(sum) }}
	return func(events []event) {
		scaled := rill.Map(rill.FromSlice(events, nil), 1, func(e event) (event, error) { return scale(e), nil })
		kept := rill.Filter(scaled, 1, func(e event) (bool, error) { return significant(e), nil })
		check(rill.ForEach(kept, 1, func(e event) error {
			windows.add(e.key, e.value)
			return nil
		}))
	}
}

// timedSource cycles through events until a deadline.
type timedSource struct {
	events []event
	until  time.Time
	given  int
}

func (s *timedSource) Next(_ context.Context, dst []event) ([]event, error) {
	if time.Now().After(s.until) {
		return dst, context.DeadlineExceeded // unlike the end of input, it leaves the windows open
	}
	s.given += batchLen
	return append(dst, s.events[s.given%len(s.events):][:batchLen]...), nil
}

// checkpointMatch runs the job on 100,000 keys for a second, which ends in one
// checkpoint to a synced file, and for a second without.
func checkpointMatch(m *match) error {
	events := randomEvents(1<<20, 100_000)
	second := func(options stream.Options) int {
		source := &timedSource{events: events, until: time.Now().Add(980 * time.Millisecond)}
		if err := jobTopology(source).Run(background, options); !errors.Is(err, context.DeadlineExceeded) {
			panic(err)
		}
		return source.given
	}
	m.add(&contestant{name: "100k keys, one a second", step: func() int {
		dir := must(os.MkdirTemp("", "sash-bench"))
		files := must(store.OpenFile(dir))
		m.cleanup = append(m.cleanup, func() { check(errors.Join(files.Close(), os.RemoveAll(dir))) })
		return second(stream.Options{Store: files})
	}}, &contestant{name: "no checkpoints", step: func() int { return second(stream.Options{}) }})
	return nil
}

// snapshotMatch times what stalls a shard: encoding its keys, into a new buffer.
func snapshotMatch(m *match) error {
	const keys = 1_000_000
	for _, spec := range []window.Spec{window.TumblingCount(1000), window.TumblingDuration(time.Minute)} {
		build := func() *window.Keyed[int64, int64, int64] {
			return must(window.NewKeyed(spec, aggregate.Sum[int64](), func(window.Result[int64, int64]) {}))
		}
		w, restored := build(), build()
		for n := range keys {
			check(w.Add(intKey(n), 0, int64(n)))
		}
		data := must(w.AppendSnapshot(nil))
		check(restored.Restore(data))
		if r, _ := restored.Current(intKey(keys - 1)); r.Value != keys-1 {
			return errors.New("a snapshot does not restore")
		}
		m.figures["bytes per key, "+spec.String()] = float64(len(data)) / keys
		m.add(&contestant{name: spec.String(), step: func() int { must(w.AppendSnapshot(nil)); return 1 }},
			&contestant{name: "copying its bytes", step: func() int { keep += int64(len(bytes.Clone(data))); return 1 }})
	}
	return nil
}
