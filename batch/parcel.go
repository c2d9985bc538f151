package batch

import (
	"github.com/sash/sash/internal/kernel"
	"github.com/sash/sash/window"
)

const maxParcelLen = 1024

// columns is a batch of events. It has times and marks only where they are needed.
type columns[K comparable, In any] struct {
	keys         []K
	values       []In
	times, marks []window.Time
}

func makeColumns[K comparable, In any](n int, times, marks bool) columns[K, In] {
	c := columns[K, In]{keys: make([]K, 0, n), values: make([]In, 0, n)}
	if times {
		c.times = make([]window.Time, 0, n)
	}
	if marks {
		c.marks = make([]window.Time, 0, n)
	}
	return c
}

func (c *columns[K, In]) slice(i, j int) columns[K, In] {
	part := columns[K, In]{keys: c.keys[i:j], values: c.values[i:j]}
	if len(c.times) > 0 {
		part.times = c.times[i:j]
	}
	return part
}

// parcel is what a shard's channel carries: a pooled batch, or the barrier.
type parcel[K comparable, In, Out any] struct {
	columns[K, In]
	pointers bool // keys or values may hold some
	// after is how many single events come before it. That gives the shard one
	// order for its queue and its channel.
	after uint64
	// at is the time that the shard moves to first: in processing time the
	// events' stamp, and otherwise the watermark before them.
	at      window.Time
	barrier *barrier[K, In, Out]
}

func (c *parcel[K, In, Out]) empty() {
	if c.pointers {
		clear(c.keys)
		clear(c.values)
	}
	c.keys, c.values, c.times, c.marks = c.keys[:0], c.values[:0], c.times[:0], c.marks[:0]
}

func (p *Pipeline[K, In, Out]) parcelLen() int { return min(maxParcelLen, p.options.QueueSize) }

func (p *Pipeline[K, In, Out]) parcelsPerShard() int {
	return max(2, 4*p.options.QueueSize/maxParcelLen)
}

func (p *Pipeline[K, In, Out]) fillPools() {
	stamped := p.timed && p.options.Time.mode != processing
	for _, s := range p.shards {
		for range cap(s.pool) {
			s.pool <- &parcel[K, In, Out]{columns: makeColumns[K, In](p.parcelLen(), stamped, p.follows()), pointers: s.staged.pointers}
		}
	}
}

// route says which events of a chunk go to which shard.
type route struct {
	ends  [MaxShards + 1]uint16                        // shard i has order[ends[i]:ends[i+1]]
	order [maxParcelLen + kernel.PartitionSlack]uint32 // unused if one shard has them all
}

func (r *route) len(shard int) int { return int(r.ends[shard+1] - r.ends[shard]) }

func (p *Pipeline[K, In, Out]) route(r *route, keys []K) {
	if len(p.shards) == 1 {
		r.ends[1] = uint16(len(keys))
		return
	}
	var hashes [maxParcelLen]uint64
	p.hasher.HashAll(hashes[:], keys)
	kernel.Partition(r.order[:], r.ends[:len(p.shards)+1], hashes[:len(keys)])
}

// pack copies each event into its shard's parcel.
func pack[K comparable, In, Out any](parcels []*parcel[K, In, Out], r *route, chunk *columns[K, In], marks []window.Time) {
	for i, c := range parcels {
		if c != nil {
			order := r.order[r.ends[i]:r.ends[i+1]]
			c.keys, c.values = pick(c.keys, chunk.keys, order), pick(c.values, chunk.values, order)
			c.times, c.marks = pick(c.times, chunk.times, order), pick(c.marks, marks, order)
		}
	}
}

// pick is kept apart so that its loop has the registers to itself.
//
//go:noinline
func pick[T any](dst, src []T, order []uint32) []T {
	if len(src) <= len(order) { // all of them, or a column that is absent
		return append(dst, src...)
	}
	dst = dst[:len(order)]
	i := 0
	for ; i+4 <= len(order); i += 4 {
		to, at := (*[4]T)(dst[i:]), (*[4]uint32)(order[i:])
		to[0], to[1], to[2], to[3] = src[at[0]], src[at[1]], src[at[2]], src[at[3]]
	}
	for ; i < len(order); i++ {
		dst[i] = src[order[i]]
	}
	return dst
}
