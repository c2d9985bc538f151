package batch

import (
	"runtime"

	"github.com/sash/sash/internal/pause"
	"github.com/sash/sash/internal/raw"
	"github.com/sash/sash/window"
)

// stagedLen is how many single or combined events go to the engine at once.
const stagedLen = 256

// takeMessage adds the single events that come before a message, and then acts on it.
func (s *shard) takeMessage(msg message) {
	s.takeSingles(msg.after)
	s.advance(msg.watermark)
	if msg.control != nil {
		msg.control(s)
		return
	}
	s.addBatch(msg.batch)

	// Batches go back half a pool at a time, since each return may wake a sender.
	s.emptied = append(s.emptied, msg.batch)
	if len(s.emptied) == cap(s.emptied) {
		s.refillPool()
	}
}

// refillPool hands the emptied batches back to the senders.
func (s *shard) refillPool() {
	for _, b := range s.emptied {
		s.mailbox.pool <- b
	}
	s.emptied = s.emptied[:0]
}

// takeSingles adds the queue's events before position end.
func (s *shard) takeSingles(end uint64) {
	for next := s.queue.taken(); next < end && !s.core.halted(); {
		n := s.queue.take(&s.staged, int(min(end-next, stagedLen)))
		if n == 0 { // a sender has claimed the next slot, and is about to fill it
			runtime.Gosched()
			continue
		}
		next += uint64(n)
		if pause.Enabled {
			pause.At("shard made room")
		}
		s.offerRoom()
		s.addBatch(&s.staged)
	}
}

// addBatch gives a batch's events to the engine, empties the batch, and delivers
// the results. After a halt it drops the events.
func (s *shard) addBatch(b *batch) {
	if n := len(b.watermarks); n > 0 {
		s.collectDue(b.watermarks[n-1])
	}
	// The shard may have advanced past a watermark while its event was being sent.
	// The event then counts as accepted at that later moment of its send.
	reached := window.Time(s.engine.Watermark())
	raiseTimes(b.watermarks, reached)

	times := b.times
	if s.core.followsClock {
		times = b.watermarks
		if len(times) == 0 {
			times = append(times, reached) // one time for all; the column has room for it
		}
	}
	if !s.core.halted() {
		keys, values := b.keys.Cut(0, b.len), b.values.Cut(0, b.len)
		mustSucceed(s.engine.AddBatch(keys, values, raw.Int64s(times), raw.Int64s(b.watermarks)))
	}
	b.reset()
	s.deliver()
}
