package batch

import (
	"github.com/sash/sash/internal/pause"
	"github.com/sash/sash/window"
)

// collector is a shard's side of the combiners. Only that shard uses it.
type collector struct {
	pending  []*combiner // announced, and not yet collected
	deadline window.Time // the earliest among pending, or maxTime
	staged   batch       // combined values on their way to the engine
	// absorbed is the events that reached an engine inside another event's value, so
	// that no engine has counted them.
	absorbed uint64
}

func (col *collector) init(c *core) {
	col.deadline = maxTime
	if len(c.combiners) == 0 {
		return
	}
	col.pending = make([]*combiner, 0, len(c.combiners))
	const hasTimes, hasWatermarks = false, true // as for any batch in processing time
	col.staged.init(c.columns, stagedLen, hasTimes, hasWatermarks)
}

// expect notes a combiner that the shard has to collect.
func (col *collector) expect(cb *combiner) {
	col.pending = append(col.pending, cb)
	col.deadline = min(col.deadline, cb.deadline)
}

// collectDue collects the combiners whose deadline is at or before t. The shard
// calls it before it advances to t, since their values are stamped with the
// shard's watermark, which must still be in their pane.
func (s *shard) collectDue(t window.Time) {
	col := &s.collector
	if len(col.pending) == 0 || t < col.deadline {
		return
	}
	pending := col.pending
	col.pending = pending[:0] // filtered in place
	col.deadline = maxTime
	for _, cb := range pending {
		if cb.deadline <= t {
			s.collect(cb)
		} else {
			col.expect(cb)
		}
	}
}

// collectAll collects every combiner that has been announced to the shard.
func (s *shard) collectAll() { s.collectDue(maxTime) }

// collect adds a combiner's values for the shard's own keys to the engine.
func (s *shard) collect(cb *combiner) {
	cb.seal(s.core)
	if pause.Enabled {
		pause.At("combiner sealed")
	}
	staged := &s.collector.staged
	for next := 0; next < cb.keys.Len; {
		next += s.core.columns.appendOwned(staged, cb.keys.From(next), cb.values.From(next), s.index)
		s.addBatch(staged)
	}
	if cb.uncollected.Add(-1) > 0 {
		return
	}
	// The absorbed events count only now, since a halt may keep any shard from collecting.
	s.collector.absorbed += uint64(cb.absorbed)
	cb.free(s.core)
	s.deliver()
}
