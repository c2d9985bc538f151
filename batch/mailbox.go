package batch

import (
	"sync"
	"sync/atomic"

	"golang.org/x/sys/cpu"

	"github.com/sash/sash/internal/pause"
	"github.com/sash/sash/window"
)

// message is what a shard's mailbox carries: a batch, or a control message, which
// is a function for the shard to call. Exactly one of the two is set.
type message struct {
	batch   *batch
	control func(*shard)
	// after is how many single events come before the message. That gives the shard
	// one order for its queue and its mailbox.
	after uint64
	// watermark is where the shard advances to, after those events and before the message.
	watermark window.Time
}

// mailbox is how messages reach a shard. Whoever posts one holds the gate.
//
// A batch goes round from the pool to a sender, who fills and posts it, to the
// shard, which empties it, and back to the pool. So an empty pool is what makes
// senders of batches wait. The batch that was posted last stays open until the
// shard receives it: any sender that holds mu may add events to it.
type mailbox struct {
	// messages has room for the whole pool and for every control message that can be
	// outstanding, so posting never waits.
	messages chan message
	pool     chan *batch

	_ cpu.CacheLinePad
	// mu is held to post a message, and to touch the open batch. Nobody waits for
	// room or calls a user's function while holding it.
	mu sync.Mutex
	// open is the open batch, or nil. It is empty only between reserve and the call
	// that follows that, and has then not been posted yet.
	open      *batch
	openAfter uint64 // message.after of the open batch

	_      cpu.CacheLinePad // the shard polls what follows
	posted atomic.Uint64    // messages ever put in the channel
}

// init makes a mailbox for so many batches and control messages. The pool stays
// empty until [core.fillPools].
func (m *mailbox) init(batches, controlMessages int) {
	m.messages = make(chan message, batches+controlMessages)
	m.pool = make(chan *batch, batches)
}

// fillPools allocates every shard's batches.
func (c *core) fillPools() {
	hasTimes, hasWatermarks := c.needsTime && !c.followsClock, c.needsTime
	for _, s := range c.shards {
		for range cap(s.mailbox.pool) {
			b := new(batch)
			b.init(c.columns, c.batchLen, hasTimes, hasWatermarks)
			s.mailbox.pool <- b
		}
	}
}

// postBatch hands the shard a batch from its pool that has events in it.
func (s *shard) postBatch(b *batch) {
	s.mailbox.mu.Lock()
	s.enqueue(message{batch: b, watermark: b.firstWatermark})
	s.unlockAndWake()
}

// postControl has the shard call control, after it has taken in all that it has
// accepted by now, and advanced to watermark.
func (s *shard) postControl(control func(*shard), watermark window.Time) {
	s.mailbox.mu.Lock()
	s.enqueue(message{control: control, watermark: watermark})
	s.unlockAndWake()
}

// reserve locks the mailbox, and reports whether it has found an open batch that n
// more events may join. Either way it leaves the mailbox locked, for fillReserved
// or cancelReserved.
func (s *shard) reserve(n int) bool {
	m := &s.mailbox
	m.mu.Lock()
	// Once a single event has come behind the open batch, more events in that batch
	// would overtake it.
	if m.open != nil && m.open.room() >= n && m.openAfter == s.queue.pushed() {
		return true
	}
	select {
	case m.open = <-m.pool:
		return true
	default:
		m.open = nil
		return false
	}
}

// fillReserved adds the events of seg at the indexes to the batch that reserve has
// found, posts that batch if it came from the pool, and unlocks the mailbox.
func (s *shard) fillReserved(seg *segment, indexes []uint32) {
	b := s.mailbox.open
	fromPool := b.len == 0
	b.pack(&s.core.grid, seg, indexes)
	if fromPool {
		s.enqueue(message{batch: b, watermark: b.firstWatermark})
	}
	s.unlockAndWake()
}

// cancelReserved puts back the batch that reserve took from the pool, if it took
// one, and unlocks the mailbox.
func (s *shard) cancelReserved() {
	m := &s.mailbox
	if m.open != nil && m.open.len == 0 {
		m.pool <- m.open
		m.open = nil
	}
	s.unlockAndWake()
}

// enqueue posts a message, with the mailbox locked. That closes the batch before it.
func (s *shard) enqueue(msg message) {
	m := &s.mailbox
	msg.after = s.queue.pushed()
	m.open = msg.batch
	m.openAfter = msg.after
	m.messages <- msg
	m.posted.Add(1) // after the send, so that the shard never waits in receive
}

func (s *shard) unlockAndWake() {
	s.mailbox.mu.Unlock()
	if pause.Enabled {
		pause.At("message posted")
	}
	s.wake()
}

// receive returns the next message, which has been posted. From then on its batch
// is the shard's alone.
func (m *mailbox) receive() message {
	msg := <-m.messages
	m.mu.Lock()
	if m.open == msg.batch {
		m.open = nil
	}
	m.mu.Unlock()
	return msg
}
