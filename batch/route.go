package batch

import (
	"sync"

	"github.com/sash/sash/internal/kernel"
	"github.com/sash/sash/window"
)

// route says which events of a chunk go to which shard. It is also the rest of
// a sender's scratch space, which is too large to clear on the stack each time.
type route struct {
	hashes [maxParcelLen]uint64
	marks  [maxParcelLen]window.Time
	order  [maxParcelLen + kernel.PartitionSlack]uint32 // not filled in if there is one shard
	ends   [MaxShards + 1]uint16                        // shard i has order[ends[i]:ends[i+1]]

	combiner int // the last one used; the pool keeps a route, and so this, to a core
}

var routes = sync.Pool{New: func() any { return new(route) }}

// to returns the indexes of a shard's events.
func (r *route) to(shard int) []uint32 { return r.order[r.ends[shard]:r.ends[shard+1]] }

func (p *Pipeline[K, In, Out]) route(r *route, keys []K) {
	if len(p.shards) == 1 {
		r.ends[1] = uint16(len(keys))
		return
	}
	p.hasher.HashAll(r.hashes[:], keys)
	kernel.Partition(r.order[:], r.ends[:len(p.shards)+1], r.hashes[:len(keys)])
}

func (p *Pipeline[K, In, Out]) shardIndex(key K) int {
	if len(p.shards) == 1 {
		return 0
	}
	return kernel.Part(p.hasher.Hash(key), len(p.shards))
}
