package batch

import (
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sys/cpu"

	"github.com/sash/sash/aggregate"
	"github.com/sash/sash/internal/combine"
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
	// A combiner with fewer than minGain events a key was not worth its cost.
	// Senders then make do without: for one wait, for every keysPerWait keys.
	minGain     = 4
	keysPerWait = 32
)

// The states of a combiner.
const (
	free   = iota
	open   // to senders
	sealed // sums is the shards' to read
)

// combiner lets a sender do the shards' work instead of waiting for them. It
// folds events of one pane into a value for each key, and only those values cross
// to the shards' cores.
//
// The sender that opens it posts an errand to each shard, which from there on
// collects it before moving its time to until, or passing a barrier. The first
// shard to collect seals it, and the last frees it.
type combiner[K comparable, In, Out any] struct {
	state   atomic.Int32
	unread  atomic.Int32         // shards that have yet to collect
	errands []parcel[K, In, Out] // one a shard
	until   window.Time          // it takes events stamped before this
	sums    columns[K, In]
	saved   int // its events, less the one that each of sums counts as

	mu     sync.Mutex // guards the rest
	table  combine.Table[K, In]
	events int
	_      cpu.CacheLinePad
}

// newCombiners returns one for each core, or none if the time, fate or order of
// a single event can matter.
func newCombiners[K comparable, In, Acc, Out any](p *Pipeline[K, In, Out], agg aggregate.Aggregator[In, Acc, Out]) (all []*combiner[K, In, Out]) {
	if !p.stamps || p.spec.Kind() != window.KindDuration || p.options.MaxKeys > 0 {
		return nil
	}
	for range runtime.GOMAXPROCS(0) {
		b := &combiner[K, In, Out]{table: combine.New[K, In, Acc, Out](agg)}
		if b.table == nil {
			return nil
		}
		b.errands = slices.Repeat([]parcel[K, In, Out]{{errand: b.announce}}, p.options.Shards)
		all = append(all, b)
	}
	return all
}

// combine gives a chunk to a combiner, if this core's last is still open or the
// sender might otherwise have to wait. It reports whether it did.
func (p *Pipeline[K, In, Out]) combine(c *chunk[K, In, Out], last *int) bool {
	n := len(p.combiners)
	if n == 0 || p.combiners[*last%n].state.Load() != open && !p.worthCombining() {
		return false
	}
	p.gate.RLock()
	defer p.gate.RUnlock()
	for i := 0; i < n && p.reason.Load() == nil; i++ {
		at := (*last + i) % n
		if b := p.combiners[at]; b.state.Load() != sealed && b.mu.TryLock() {
			added := b.add(p, c)
			b.mu.Unlock()
			*last = at
			return added
		}
	}
	return false
}

func (p *Pipeline[K, In, Out]) worthCombining() bool {
	behind := slices.ContainsFunc(p.shards, func(s *shard[K, In, Out]) bool { return len(s.pool) == 0 })
	return behind && (p.uncombined.Load() <= 0 || p.uncombined.Add(-1) < 0)
}

func (b *combiner[K, In, Out]) add(p *Pipeline[K, In, Out], c *chunk[K, In, Out]) bool {
	switch now := p.now(); b.state.Load() {
	case sealed:
		return false
	case open:
		if now >= b.until || b.events >= maxCombinedEvents || b.table.Len() >= maxCombinedKeys {
			return false
		}
	case free:
		b.until = min(paneEnd(&p.spec, now), now.Add(combineFor))
		b.unread.Store(int32(len(p.shards)))
		b.state.Store(open)
		for i, s := range p.shards {
			b.errands[i].at = now
			s.post(&b.errands[i])
		}
	}
	p.batched.Add(uint64(len(c.keys)))
	b.events += len(c.keys)
	b.table.Add(c.keys, c.values)
	return true
}
