package main

import (
	"context"
	"runtime"
	"sync"
	"time"

	"github.com/sash/sash/aggregate"
	"github.com/sash/sash/batch"
	"github.com/sash/sash/window"
)

var background = context.Background()

func pipelineRows() []row {
	return []row{
		{id: "pipeline/batch", speedup: 2, build: batchMatch},
		{id: "pipeline/send/1", speedup: 3, build: sendMatch(1)},
		{id: "pipeline/send/2", speedup: 1.5, build: sendMatch(2)},
		{id: "pipeline/latency", speedup: 1, build: latencyMatch},
	}
}

// newSums starts a pipeline that closes with the match.
func newSums[K comparable](m *match, spec window.Spec, options batch.Options, emit func(sum int64)) *batch.Pipeline[K, int64, int64] {
	p := must(batch.New(spec, aggregate.Sum[int64](), func(_ context.Context, results []window.Result[K, int64]) error {
		for i := range results {
			emit(results[i].Value)
		}
		return nil
	}, options))
	m.cleanup = append(m.cleanup, func() { check(p.Close(background)) })
	return p
}

// crew is goroutines that each do one job when told, without starting anew.
type crew struct {
	starts []chan struct{}
	done   sync.WaitGroup
}

func newCrew(m *match, size int, job func(member int)) *crew {
	c := new(crew)
	for member := range size {
		start := make(chan struct{})
		c.starts = append(c.starts, start)
		m.cleanup = append(m.cleanup, func() { close(start) })
		go func() {
			for range start {
				job(member)
				c.done.Done()
			}
		}()
	}
	return c
}

func (c *crew) run() {
	c.done.Add(len(c.starts))
	for _, start := range c.starts {
		start <- struct{}{}
	}
	c.done.Wait()
}

type event struct{ key, value int64 }

// channelMap is a buffered channel in front of a goroutine with a map.
type channelMap struct {
	events  chan event
	flushed chan struct{}
}

const flushKey = -1

func newChannelMap(m *match, size int64, emit func(sum int64)) *channelMap {
	c := &channelMap{make(chan event, 8192), make(chan struct{})}
	m.cleanup = append(m.cleanup, func() { close(c.events) })
	go func() {
		windows := &countMap[int64]{size, map[int64]*keyState{}, func(_, sum int64) { emit(sum) }}
		for e := range c.events {
			if e.key == flushKey {
				c.flushed <- struct{}{}
			} else {
				windows.add(e.key, e.value)
			}
		}
	}()
	return c
}

func (c *channelMap) flush() {
	c.events <- event{key: flushKey}
	<-c.flushed
}

func sendMatch(senders int) func(*match) error {
	return func(m *match) error {
		const size, each = 1000, 1 << 18
		var got, want digest
		keys := randomKeys(each, 1000, intKey)
		p, baseline := newSums[int64](m, window.TumblingCount(size), batch.Options{}, got.add), newChannelMap(m, size, want.add)
		// A key always brings the same value, so the senders' order does not show in the results.
		sash := newCrew(m, senders, func(int) {
			for _, key := range keys {
				check(p.Send(background, key, key&7))
			}
		})
		rival := newCrew(m, senders, func(int) {
			for _, key := range keys {
				baseline.events <- event{key, key & 7}
			}
		})
		m.add(
			&contestant{name: "count 1000", step: func() int { sash.run(); check(p.Flush(background)); return senders * each }},
			&contestant{name: "channel and map", step: func() int { rival.run(); baseline.flush(); return senders * each }})
		m.warmUp(5)
		return got.check(&want)
	}
}

// warmUp gives the contestants of the last heat the same number of steps.
func (m *match) warmUp(steps int) {
	for range steps {
		m.heats[len(m.heats)-1].sash.step()
		m.heats[len(m.heats)-1].rival.step()
	}
}

// batchMatch has a sender and a shard for each core, in processing time.
func batchMatch(m *match) error {
	const rounds = 16
	cores, keys, values := runtime.GOMAXPROCS(0), randomKeys(1<<16, 1000, intKey), randomValues[int64](batchLen)
	build := func(m *match, emit, emitRival func(int64)) {
		p := newSums[int64](m, window.SlidingDuration(10*time.Second, time.Second), batch.Options{Shards: cores}, emit)
		baseline := newRingPipeline(m, cores, emitRival)
		side := func(name string, send func(keys []int64), flush func()) *contestant {
			senders := newCrew(m, cores, func(int) {
				for at := 0; at < rounds*len(keys); at += batchLen {
					send(keys[at%len(keys):][:batchLen])
				}
			})
			return &contestant{name: name, step: func() int { senders.run(); flush(); return cores * rounds * len(keys) }}
		}
		m.add(
			side("10s/1s", func(keys []int64) { must(p.SendBatch(background, keys, values)) }, func() { check(p.Flush(background)) }),
			side("channels of batches, map of rings", func(keys []int64) { baseline.send(keys, values) }, baseline.flush))
	}
	build(m, func(int64) {}, func(int64) {})

	// Which windows an event is in depends on the clock, but it is always in ten.
	got, want, trial := digest{results: 1}, digest{results: 1}, new(match)
	build(trial, func(sum int64) { got.sum += sum }, func(sum int64) { want.sum += sum })
	trial.warmUp(1)
	trial.close()
	return got.check(&want)
}
