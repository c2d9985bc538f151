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

// shardCounts is a shard's share of the Stats, as it last published them. Only
// the shard writes them, and any goroutine may read them.
type shardCounts struct {
	aggregated, late, overCap, keys atomic.Uint64

	results   atomic.Uint64 // emitted by the engine
	delivered atomic.Uint64 // taken by the sink; never above results
}

// publishCounts makes the engine's counts visible to [core.stats].
func (s *shard) publishCounts() {
	stats := s.engine.Stats()
	storeIfChanged(&s.counts.aggregated, stats.Aggregated+s.collector.absorbed)
	storeIfChanged(&s.counts.late, stats.Late)
	storeIfChanged(&s.counts.overCap, stats.OverCap)
	storeIfChanged(&s.counts.results, stats.Results)
	storeIfChanged(&s.counts.keys, uint64(stats.Keys))
}

// storeIfChanged skips the store, which is a full fence, when nothing has changed.
func storeIfChanged(count *atomic.Uint64, n uint64) {
	if count.Load() != n {
		count.Store(n)
	}
}

// stats is [Pipeline.Stats]. It reads each count before the one that bounds it,
// so that no difference is negative while the shards run.
func (c *core) stats() Stats {
	stats := Stats{Refused: c.refused.Load(), Future: c.future.Load(), Watermark: c.watermark.value.load()}
	for _, s := range c.shards {
		delivered := s.counts.delivered.Load()
		stats.Delivered += delivered
		stats.Undelivered += s.counts.results.Load() - delivered
		stats.Aggregated += s.counts.aggregated.Load()
		stats.Late += s.counts.late.Load()
		stats.OverCap += s.counts.overCap.Load()
		stats.Keys += int(s.counts.keys.Load())
		stats.Accepted += s.queue.pushed()
	}
	stats.Accepted += c.gate.accepted.Load()
	stats.Offered = stats.Refused + stats.Accepted
	if c.halted() {
		stats.Dropped = stats.Accepted - stats.Aggregated - stats.Late - stats.OverCap
	}
	return stats
}
