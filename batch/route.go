package batch

import (
	"sync"

	"github.com/sash/sash/internal/kernel"
	"github.com/sash/sash/internal/raw"
	"github.com/sash/sash/window"
)

// senderScratch is a sender's working space for one segment. It is pooled because
// it is too large to clear on the stack each time.
type senderScratch struct {
	hashes     [maxBatchLen]uint64
	watermarks [maxBatchLen]window.Time

	// order lists the indexes of the segment's events, shard by shard: shard i has
	// order[ends[i]:ends[i+1]]. With one shard only ends is filled in, since [gather]
	// does not read indexes that take every event.
	order [maxBatchLen + kernel.PartitionSlack]uint32
	ends  [MaxShards + 1]uint16

	// lastCombiner is the index of the combiner that was used last. The pool tends to
	// keep a scratch on one processor, so that combiner stays in its cache.
	lastCombiner int
}

var scratchPool = sync.Pool{New: func() any { return new(senderScratch) }}

// route works out which keys go to which shard, for [senderScratch.indexes].
func (c *core) route(scratch *senderScratch, keys raw.Slice) {
	if len(c.shards) == 1 {
		scratch.ends[1] = uint16(keys.Len)
		return
	}
	c.columns.hash(scratch.hashes[:], keys)
	kernel.Partition(scratch.order[:], scratch.ends[:len(c.shards)+1], scratch.hashes[:keys.Len])
}

// indexes returns the indexes of a shard's events in the segment, in rising order.
func (s *senderScratch) indexes(shard int) []uint32 {
	return s.order[s.ends[shard]:s.ends[shard+1]]
}
