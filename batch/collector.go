package batch

import (
	"github.com/sash/sash/internal/pause"
	"github.com/sash/sash/window"
)

// collector is a shard's side of the combiners.
type collector[K comparable, In, Out any] struct {
	owed      []*combiner[K, In, Out] // announced, and not yet collected
	owedBy    window.Time             // the earliest until among them
	collected parcel[K, In, Out]
	combined  uint64 // events that reached an engine as part of another
}

func (c *collector[K, In, Out]) initCollector(combiners int) {
	if c.owedBy = never; combiners > 0 {
		c.owed = make([]*combiner[K, In, Out], 0, combiners)
		c.collected.allocate(stagedLen, false, true)
	}
}

func (b *combiner[K, In, Out]) announce(s *shard[K, In, Out]) {
	s.owed, s.owedBy = append(s.owed, b), min(s.owedBy, b.until)
}

// collectBy collects the combiners that must come before the shard moves to t.
func (s *shard[K, In, Out]) collectBy(t window.Time) {
	if len(s.owed) == 0 || t < s.owedBy {
		return
	}
	owed := s.owed
	s.owed, s.owedBy = s.owed[:0], never
	for _, b := range owed {
		if b.until <= t {
			b.collect(s)
		} else {
			b.announce(s)
		}
	}
}

// collect adds the values of the shard's own keys.
func (b *combiner[K, In, Out]) collect(s *shard[K, In, Out]) {
	b.seal(s)
	if pause.Enabled {
		pause.At("combiner sealed")
	}
	own := &s.collected
	for i, key := range b.sums.keys {
		if s.p.shards[s.p.shardIndex(key)] != s {
			continue
		}
		if own.keys, own.values = append(own.keys, key), append(own.values, b.sums.values[i]); len(own.keys) == stagedLen {
			s.add(own)
		}
	}
	if s.add(own); b.unread.Add(-1) == 0 {
		s.combined += uint64(b.saved) // only now, since a halt may keep any shard from collecting
		clear(b.sums.keys)
		b.state.Store(free) // hands it back to the senders
		s.deliver()
	}
}

func (b *combiner[K, In, Out]) seal(s *shard[K, In, Out]) {
	b.state.Store(sealed) // first, or a busy sender would keep winning the lock
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.events == 0 {
		return
	}
	b.sums.keys, b.sums.values = b.table.Drain(b.sums.keys[:0], b.sums.values[:0])
	keys := len(b.sums.keys)
	if b.events < minGain*keys {
		s.p.uncombined.Store(int32(keys / keysPerWait))
	}
	b.saved, b.events = b.events-keys, 0
}
