package batch

import (
	"sync/atomic"

	"github.com/sash/sash/window"
)

// Stats accounts for every event and result. At rest, as after Flush or Close:
//
//	Offered  = Refused + Accepted
//	Accepted = Aggregated + Late + OverCap + Dropped
type Stats struct {
	Offered    uint64
	Refused    uint64 // their send returned an error
	Accepted   uint64
	Aggregated uint64 // joined a window
	Late       uint64 // came after all their windows had fired
	OverCap    uint64 // needed a key past Options.MaxKeys
	Dropped    uint64 // were left behind by a panic or an expired Close
	Future     uint64 // of the accepted: stamped too far ahead to move the watermark

	Delivered   uint64 // results that the sink took
	Undelivered uint64 // results that it has not: they are on their way, or it failed

	Keys      int         // held now
	Watermark window.Time // in event time and manual time; math.MinInt64 until it moves
}

// shardCounts is a shard's last published state.
type shardCounts struct {
	aggregated, late, overCap, results, delivered, keys atomic.Uint64
}

func (c *shardCounts) publish(s window.Stats) {
	update(&c.aggregated, s.Aggregated)
	update(&c.late, s.Late)
	update(&c.overCap, s.OverCap)
	update(&c.results, s.Results)
	update(&c.keys, uint64(s.Keys))
}

// update skips the store, which is a full fence, when nothing has changed.
func update(count *atomic.Uint64, n uint64) {
	if count.Load() != n {
		count.Store(n)
	}
}

// Stats returns the counts so far. It takes no lock and never waits.
func (p *Pipeline[K, In, Out]) Stats() Stats {
	stats := Stats{Refused: p.refused.Load(), Future: p.future.Load(), Watermark: p.mark()}
	for _, s := range p.shards {
		// Each count is read before the one that bounds it.
		delivered := s.counts.delivered.Load()
		stats.Delivered += delivered
		stats.Undelivered += s.counts.results.Load() - delivered
		stats.Aggregated += s.counts.aggregated.Load()
		stats.Late += s.counts.late.Load()
		stats.OverCap += s.counts.overCap.Load()
		stats.Keys += int(s.counts.keys.Load())
		stats.Accepted += s.singles.Pushed()
	}
	stats.Accepted += p.batched.Load()
	stats.Offered = stats.Refused + stats.Accepted
	if p.halted() {
		stats.Dropped = stats.Accepted - stats.Aggregated - stats.Late - stats.OverCap
	}
	return stats
}
