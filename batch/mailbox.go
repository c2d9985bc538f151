package batch

import (
	"sync"
	"sync/atomic"

	"golang.org/x/sys/cpu"

	"github.com/sash/sash/internal/pause"
)

// mailbox is how parcels reach a shard. A parcel goes from the pool to a sender,
// through the channel to the shard, and back. The last one posted stays open to
// senders until the shard takes it.
type mailbox[K comparable, In, Out any] struct {
	parcels chan *parcel[K, In, Out] // has room for the whole pool and every errand
	pool    chan *parcel[K, In, Out]

	_ cpu.CacheLinePad
	// posting is held to post a parcel, and to touch the open one. Nobody waits
	// for room or calls a user's function while holding it.
	posting sync.Mutex
	open    *parcel[K, In, Out] // or nil
	_       cpu.CacheLinePad
	posted  atomic.Uint64 // parcels ever put in the channel
}

// post is called with the gate held.
func (s *shard[K, In, Out]) post(c *parcel[K, In, Out]) {
	s.posting.Lock()
	s.open = c
	s.unlockOpen(true)
}

// openFor makes the open parcel one that n more events may join, or else nil,
// and reports which. A fresh one is empty, and not posted yet.
func (s *shard[K, In, Out]) openFor(n int) bool {
	if c := s.open; c != nil && len(c.keys)+n <= cap(c.keys) && c.after == s.singles.Pushed() {
		return true
	}
	select {
	case s.open = <-s.pool:
	default:
		s.open = nil
	}
	return s.open != nil
}

// unlockOpen unlocks posting. A fresh parcel is posted first, or put back if unused.
func (s *shard[K, In, Out]) unlockOpen(fresh bool) {
	if c := s.open; fresh && len(c.keys) == 0 && c.errand == nil {
		s.open = nil
		s.pool <- c
	} else if fresh {
		c.after = s.singles.Pushed()
		s.parcels <- c
		s.posted.Add(1)
	}
	s.posting.Unlock()
	if pause.Enabled {
		pause.At("parcel queued")
	}
	s.rouse()
}

// receive returns the next parcel, which has been posted, as the shard's own.
func (m *mailbox[K, In, Out]) receive() *parcel[K, In, Out] {
	c := <-m.parcels
	m.posting.Lock()
	if m.open == c {
		m.open = nil
	}
	m.posting.Unlock()
	return c
}
