package batch

import (
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sys/cpu"

	"github.com/sash/sash/internal/combine"
	"github.com/sash/sash/internal/engine"
	"github.com/sash/sash/internal/raw"
	"github.com/sash/sash/window"
)

const (
	// A combiner takes events for this long at most. Then its sender tries the
	// shards again, which may have caught up for good.
	combineFor = 5 * time.Millisecond
	// maxCombinedEvents ends it too, so that senders wait for a stuck sink even if
	// the clock stands still, as under testing/synctest.
	maxCombinedEvents = 1 << 22
	// maxCombinedKeys keeps a combiner in its sender's cache.
	maxCombinedKeys = 8192

	// A combiner with fewer than minEventsPerKey was not worth its cost. Senders then
	// pass up one chance to combine for every keysPerBackoff keys that it had.
	minEventsPerKey = 4
	keysPerBackoff  = 32
)

// The states of a combiner, in the order in which it goes round them.
const (
	combinerFree   = iota // empty; a sender may open it
	combinerOpen          // senders add to its table
	combinerSealed        // the shards read its keys and values
)

// combiner lets a sender do the shards' work instead of waiting for them. It folds
// the events of one pane into a value for each key, and only those values cross to
// the shards' processors.
//
// The sender that opens it announces it to each shard in a control message. From
// then on, the shard collects its own keys from the combiner before it advances to
// the deadline, or passes a barrier. The first shard to collect seals the combiner,
// and the last frees it.
type combiner struct {
	state       atomic.Int32
	uncollected atomic.Int32 // shards that have yet to collect
	announce    func(*shard) // the control message, made once so that opening allocates nothing
	deadline    window.Time  // it takes events stamped before this; fixed until it is free again

	// seal sets these, and they then stay as they are until every shard has collected.
	keys, values raw.Slice
	absorbed     int // its events, less the one that the engines count for each key

	mu     sync.Mutex // guards the rest, and is held to open the combiner
	table  *combine.Table
	events int // in the table
	_      cpu.CacheLinePad
}

// initCombiners makes a combiner for each processor. It makes none if the time,
// fate or order of a single event can matter, or if newTable returns nil.
func (c *core) initCombiners(config engine.Config) {
	if !c.followsClock || c.spec.Kind() != window.KindDuration || c.options.MaxKeys > 0 {
		return
	}
	for range runtime.GOMAXPROCS(0) {
		table := combine.New(config.Keys, config.Aggregator)
		if table == nil {
			return
		}
		cb := &combiner{table: table}
		cb.announce = func(s *shard) { s.collector.expect(cb) }
		c.combiners = append(c.combiners, cb)
	}
}

// tryCombine gives a segment to a combiner, if the one at index *last is still open
// or the sender might otherwise have to wait. It reports whether it did, and leaves
// in *last the combiner that it tried.
func (c *core) tryCombine(seg *segment, last *int) bool {
	n := len(c.combiners)
	if n == 0 {
		return false
	}
	stillOpen := c.combiners[*last%n].state.Load() == combinerOpen
	if !stillOpen && !c.shouldStartCombining() {
		return false
	}
	c.gate.mu.RLock()
	defer c.gate.mu.RUnlock()
	if !c.gate.isOpen() {
		return false
	}
	for i := range n {
		index := (*last + i) % n
		cb := c.combiners[index]
		if cb.state.Load() == combinerSealed || !cb.mu.TryLock() {
			continue
		}
		added := cb.add(c, seg)
		cb.mu.Unlock()
		*last = index
		return added
	}
	return false
}

// shouldStartCombining reports whether a shard has run out of batches, unless
// senders are backing off. In that case it counts one chance as passed up.
func (c *core) shouldStartCombining() bool {
	behind := slices.ContainsFunc(c.shards, func(s *shard) bool { return len(s.mailbox.pool) == 0 })
	if !behind {
		return false
	}
	return c.combineBackoff.Load() <= 0 || c.combineBackoff.Add(-1) < 0
}

// add accepts a segment, or reports false if the combiner is sealed, full or past
// its deadline. The caller holds the gate and cb.mu.
func (cb *combiner) add(c *core, seg *segment) bool {
	now := c.now()
	switch cb.state.Load() {
	case combinerSealed:
		return false
	case combinerOpen:
		if now >= cb.deadline || cb.events >= maxCombinedEvents || cb.table.Len() >= maxCombinedKeys {
			return false
		}
	case combinerFree:
		cb.open(c, now)
	}
	c.gate.accepted.Add(uint64(seg.keys.Len))
	cb.events += seg.keys.Len
	cb.table.Add(seg.keys, seg.values)
	return true
}

// open starts a free combiner on the pane of now, and announces it to every shard.
func (cb *combiner) open(c *core, now window.Time) {
	cb.deadline = min(paneEnd(&c.grid, now), now.Add(combineFor))
	cb.uncollected.Store(int32(len(c.shards)))
	cb.state.Store(combinerOpen)
	for _, s := range c.shards {
		s.postControl(cb.announce, now)
	}
}

// seal takes the combiner from the senders, and drains its table into keys and
// values. Every shard calls it before reading those, and the first does the work.
func (cb *combiner) seal(c *core) {
	cb.state.Store(combinerSealed) // before locking, or a busy sender would keep winning the lock
	cb.mu.Lock()
	defer cb.mu.Unlock()
	if cb.events == 0 {
		return
	}
	cb.keys, cb.values = cb.table.Drain()
	if cb.events < minEventsPerKey*cb.keys.Len {
		c.combineBackoff.Store(int32(cb.keys.Len / keysPerBackoff))
	}
	cb.absorbed = cb.events - cb.keys.Len
	cb.events = 0
}

// free empties a combiner that every shard has collected.
func (cb *combiner) free(c *core) {
	c.columns.forget(cb.keys, cb.values, cb.keys.Len)
	cb.state.Store(combinerFree) // hands it back to the senders
}
