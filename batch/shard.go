package batch

import (
	"context"
	"runtime/pprof"
	"strconv"
	"sync/atomic"
	"time"

	"golang.org/x/sys/cpu"

	"github.com/sash/sash/internal/engine"
	"github.com/sash/sash/internal/pause"
	"github.com/sash/sash/window"
)

// shard is one goroutine and the keys that it alone owns.
//
// It works in rounds: it reads the watermark, takes in everything that was accepted
// by then, and only then advances its windows to that watermark. So no event is
// made late, or moved to a later window, by waiting in a queue.
type shard struct {
	// Senders use these too.
	core    *core
	queue   queue
	wakeup  chan struct{} // a token ends park
	room    chan struct{} // a token lets one of the waiters try the queue again
	parked  atomic.Bool   // the shard is parked, or about to be, and nobody has woken it
	mailbox mailbox
	waiters atomic.Int32 // senders that wait for room in the queue
	_       cpu.CacheLinePad

	// The rest only the shard writes, or another goroutine while [core.whileHeld]
	// keeps the shard still.
	index     int // in core.shards
	engine    *engine.Engine
	results   resultBuffer
	received  uint64   // messages taken from the mailbox
	emptied   []*batch // on their way back to the pool
	staged    batch    // single events on their way from the queue to the engine
	collector collector
	suspended bool        // its windows are in a snapshot, so it ends without emitting them
	pollLimit int         // how often it looks for work before it parks
	timer     *time.Timer // stopped, except in park
	counts    shardCounts
	_         cpu.CacheLinePad
}

// addShard adds a shard, which needs [shard.connect] before it can run.
func (c *core) addShard() *shard {
	batches := max(2, 4*c.options.QueueSize/maxBatchLen)
	s := &shard{
		core:    c,
		wakeup:  make(chan struct{}, 1),
		room:    make(chan struct{}, 1),
		index:   len(c.shards),
		emptied: make([]*batch, 0, batches/2),
		timer:   time.NewTimer(time.Hour),
	}
	s.timer.Stop()
	s.mailbox.init(batches, 1+len(c.combiners)) // the barrier and each combiner post one message at a time
	s.staged.init(c.columns, stagedLen, c.needsTime, c.needsTime)
	s.collector.init(c)
	c.shards = append(c.shards, s)
	return s
}

// connect gives the shard its typed parts.
func (s *shard) connect(q queue, e *engine.Engine, results resultBuffer) {
	s.queue = q
	s.engine = e
	s.results = results
}

// main is the shard's goroutine.
func (s *shard) main() {
	defer s.core.life.shardEnded()
	labels := pprof.Labels("sash.shard", strconv.Itoa(s.index), "sash.window", s.core.spec.String())
	pprof.SetGoroutineLabels(pprof.WithLabels(context.Background(), labels))
	s.core.runAsWorker(s.run)
}

// run does rounds until the pipeline ends.
func (s *shard) run() {
	for {
		// Nothing is accepted once finishing is set, so a round that starts after that
		// takes in all that is left.
		lastRound := s.core.life.finishing.Load()
		events := s.round()
		if s.interrupted() {
			return
		}
		if lastRound {
			s.collectAll()
			s.engine.Close()
			s.deliver()
			return
		}
		s.waitForWork(events)
	}
}

// interrupted reports whether the shard must end with its windows unemitted.
func (s *shard) interrupted() bool { return s.suspended || s.core.halted() }

// round does one round, and returns the number of events that it found.
func (s *shard) round() int {
	// The order of these three reads matters. The events behind the watermark are
	// accepted before it rises, and a message that was sent before one of the single
	// events is posted before that event is pushed.
	watermark := s.core.currentWatermark()
	if pause.Enabled {
		pause.At("shard read the time")
	}
	pushed := s.queue.pushed()
	events := int(pushed - s.queue.taken())
	posted := s.mailbox.posted.Load()

	for s.received < posted && !s.interrupted() {
		msg := s.mailbox.receive()
		if msg.batch != nil {
			events += msg.batch.len
		}
		s.takeMessage(msg)
		s.received++
	}
	s.refillPool()
	if !s.suspended {
		s.takeSingles(pushed)
		s.advance(watermark)
	}
	return events
}

// advance moves the shard's watermark up to t, and delivers the windows that fire.
func (s *shard) advance(t window.Time) {
	s.collectDue(t)
	if s.core.halted() {
		return
	}
	s.engine.Advance(int64(t))
	s.deliver()
}
