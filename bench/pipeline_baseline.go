package main

import (
	"sync"
	"time"
)

const ringBuckets = 10

// ringPipeline is a sliding 10s/1s sum as one writes it by hand: pooled batches
// over a channel to each shard, which has a map of bucket rings and a ticker.
type ringPipeline struct {
	shards  []chan *ringBatch
	pool    sync.Pool
	flushed sync.WaitGroup
	emitMu  sync.Mutex
	emit    func(sum int64)
}

type ringBatch struct {
	events [batchLen]event
	n      int
}

func newRingPipeline(m *match, shards int, emit func(int64)) *ringPipeline {
	p := &ringPipeline{emit: emit, pool: sync.Pool{New: func() any { return new(ringBatch) }}}
	var running sync.WaitGroup
	for range shards {
		in := make(chan *ringBatch, 32)
		p.shards = append(p.shards, in)
		running.Go(func() { p.run(in) })
		m.cleanup = append(m.cleanup, func() { close(in) })
	}
	m.cleanup = append(m.cleanup, running.Wait)
	return p
}

func (p *ringPipeline) send(keys, values []int64) {
	var room [256]*ringBatch
	batches := room[:len(p.shards)]
	for i := range batches {
		batches[i] = p.pool.Get().(*ringBatch)
	}
	for i, key := range keys {
		b := batches[uint64(key)*0x9e3779b97f4a7c15>>32*uint64(len(batches))>>32]
		b.events[b.n] = event{key, values[i]}
		b.n++
	}
	for i, b := range batches {
		p.shards[i] <- b
	}
}

func (p *ringPipeline) flush() {
	p.flushed.Add(len(p.shards))
	for _, in := range p.shards {
		in <- nil
	}
	p.flushed.Wait()
}

func (p *ringPipeline) run(in chan *ringBatch) {
	rings, bucket, ticker := map[int64]*[ringBuckets]int64{}, 0, time.NewTicker(time.Second)
	defer ticker.Stop()
	fire := func() {
		p.emitMu.Lock()
		defer p.emitMu.Unlock()
		bucket = (bucket + 1) % ringBuckets
		for _, ring := range rings {
			p.emit(sumOf(ring[:]))
			ring[bucket] = 0
		}
	}
	for {
		select {
		case <-ticker.C:
			fire()
		case b, open := <-in:
			switch {
			case !open:
				for range ringBuckets {
					fire()
				}
				return
			case b == nil:
				p.flushed.Done()
			default:
				addToRings(rings, bucket, b.events[:b.n])
				b.n = 0
				p.pool.Put(b)
			}
		}
	}
}

func addToRings(rings map[int64]*[ringBuckets]int64, bucket int, events []event) {
	for _, e := range events {
		ring := rings[e.key]
		if ring == nil {
			ring = new([ringBuckets]int64)
			rings[e.key] = ring
		}
		ring[bucket] += e.value
	}
}
