package batch

import (
	"context"
	"slices"

	"github.com/sash/sash/internal/kernel"
	"github.com/sash/sash/internal/pause"
	"github.com/sash/sash/internal/progress"
	"github.com/sash/sash/internal/raw"
	"github.com/sash/sash/window"
)

// fewEvents, and one more for each shard, are cheapest as single events.
const fewEvents = 3

// segment is consecutive valid events of one SendBatch call, at most as many as a
// batch holds. It lives on the sender's stack and points into the caller's slices,
// from which its events are copied into a batch for each shard.
type segment struct {
	keys, values raw.Slice
	times        []window.Time // empty in processing time
	newest       window.Time   // of times
	feed         *feedState    // nil if the events did not come through one

	// The rest is set by assignWatermarks. The first two are as in a batch.
	watermarks     []window.Time
	firstWatermark window.Time
	punctual       bool              // the events fare the same under any earlier watermark
	moved          progress.Progress // where they take the watermark, once accepted
}

// setTimes gives the segment the times before the first that is out of range, and
// returns what is wrong with that one.
func (seg *segment) setTimes(times []window.Time) error {
	seg.times = times
	if len(times) == 0 {
		return nil
	}
	earliest, newest := kernel.Bounds(times)
	if earliest >= window.MinTime && newest <= window.MaxTime {
		seg.newest = newest
		return nil
	}
	valid := slices.IndexFunc(times, func(t window.Time) bool { return t.Validate() != nil })
	seg.times = times[:valid]
	if valid > 0 {
		seg.newest = slices.Max(seg.times)
	}
	return times[valid].Validate()
}

// cheaperAsSingles reports whether n events are too few to be worth their batches.
func (c *core) cheaperAsSingles(n int) bool {
	return n <= fewEvents+len(c.shards) && n < c.batchLen
}

// sendSegment sends all of a segment's events, or none. There is at least one.
func (c *core) sendSegment(ctx context.Context, seg *segment) error {
	c.poolsOnce.Do(c.fillPools)
	if !c.needsTime {
		seg.times = nil
	}
	scratch := scratchPool.Get().(*senderScratch)
	defer scratchPool.Put(scratch)
	if c.tryCombine(seg, &scratch.lastCombiner) {
		return nil
	}

	c.route(scratch, seg.keys)
	short := seg.keys.Len <= c.batchLen/4
	sent := short && c.tryTopUp(seg, scratch)
	if !sent {
		if err := c.sendInOwnBatches(ctx, seg, scratch); err != nil {
			return err
		}
	}
	if c.followsEvents {
		c.publishProgress(&seg.moved, seg.feed)
	}
	return nil
}

// assignWatermarks works out the watermark that each event would meet if the
// segment were accepted now. It may be called again, after a wait.
func (c *core) assignWatermarks(seg *segment, scratch *senderScratch) {
	switch {
	case c.followsEvents:
		c.beginProgress(&seg.moved, seg.feed)
		seg.firstWatermark = window.Time(seg.moved.Watermark)
		seg.watermarks = nil
		times, newest := raw.Int64s(seg.times), int64(seg.newest)
		seg.punctual = c.mayDelayWatermark(seg.keys) && seg.moved.TakePunctual(times, newest)
		if !seg.punctual && seg.moved.Take(&c.grid, raw.Int64s(scratch.watermarks[:]), times, newest) {
			seg.watermarks = scratch.watermarks[:len(times)]
		}
	case c.needsTime:
		seg.firstWatermark = c.currentWatermark()
	}
}

// mayDelayWatermark reports whether punctual events may all be added first, and
// the watermark moved after them. That would change sessions, and which keys a
// cap admits. In duration windows it costs each key an extra pane, which pays only
// if there is one key.
func (c *core) mayDelayWatermark(keys raw.Slice) bool {
	if c.options.MaxKeys > 0 {
		return false
	}
	kind := c.spec.Kind()
	return kind == window.KindCountOrDuration || kind == window.KindDuration && c.columns.seemsOneKey(keys)
}

// tryTopUp adds a segment to batches that the shards have yet to take, so that
// short sends reach them as long batches. It never waits for room: if any shard
// has none, or input has stopped, it sends nothing and reports false.
func (c *core) tryTopUp(seg *segment, scratch *senderScratch) bool {
	c.assignWatermarks(seg, scratch)
	if pause.Enabled {
		pause.At("watermarks assigned")
	}
	c.gate.mu.RLock()
	defer c.gate.mu.RUnlock()
	if !c.gate.isOpen() {
		return false
	}

	// Every sender locks mailboxes in the order of the shards, so none deadlock.
	reserved, allHaveRoom := 0, true
	for ; allHaveRoom && reserved < len(c.shards); reserved++ {
		if n := len(scratch.indexes(reserved)); n > 0 {
			allHaveRoom = c.shards[reserved].reserve(n)
		}
	}
	if allHaveRoom {
		c.gate.accepted.Add(uint64(seg.keys.Len))
	}
	for i, s := range c.shards[:reserved] {
		indexes := scratch.indexes(i)
		if len(indexes) == 0 {
			continue
		}
		if allHaveRoom {
			s.fillReserved(seg, indexes)
		} else {
			s.cancelReserved()
		}
	}
	return allHaveRoom
}

// sendInOwnBatches sends a segment in an empty batch to each shard that has a part
// in it, and waits for those batches if need be.
func (c *core) sendInOwnBatches(ctx context.Context, seg *segment, scratch *senderScratch) error {
	var onStack [MaxShards]*batch
	batches := onStack[:len(c.shards)] // nil for a shard that gets no event

	// Every sender takes batches in the order of the shards, so none deadlock.
	for i, s := range c.shards {
		if len(scratch.indexes(i)) == 0 {
			continue
		}
		b, err := await(ctx, c, seg.feed, s.mailbox.pool)
		if err != nil {
			c.returnBatches(batches)
			return err
		}
		batches[i] = b
	}

	c.assignWatermarks(seg, scratch)
	for i, b := range batches {
		if b != nil {
			b.pack(&c.grid, seg, scratch.indexes(i))
		}
	}
	if pause.Enabled {
		pause.At("watermarks assigned")
	}

	c.gate.mu.RLock()
	defer c.gate.mu.RUnlock()
	if err := c.refusal(); err != nil {
		c.returnBatches(batches)
		return err
	}
	c.gate.accepted.Add(uint64(seg.keys.Len))
	for i, b := range batches {
		if b != nil {
			c.shards[i].postBatch(b)
		}
	}
	return nil
}

// returnBatches puts batches that were not posted back in their shards' pools.
func (c *core) returnBatches(batches []*batch) {
	for i, b := range batches {
		if b != nil {
			b.reset()
			c.shards[i].mailbox.pool <- b
		}
	}
}
