package batch

import (
	"github.com/sash/sash/internal/raw"
	"github.com/sash/sash/window"
)

const maxParcelLen = 1024

// columns is a batch of events. It has times and marks only where they are needed.
type columns[K comparable, In any] struct {
	keys   []K
	values []In
	times  []window.Time
	// marks is the time that the shard moves to before each event: in processing
	// time its stamp, and otherwise the watermark that it meets. They never fall.
	marks []window.Time
	// at is the first event's mark. If there are no marks, it serves for all.
	at window.Time
}

// parcel is what a shard's channel carries: a pooled batch, or an errand.
type parcel[K comparable, In, Out any] struct {
	columns[K, In]
	pointers bool // keys or values may hold some
	// after is how many single events come before it. That gives the shard one
	// order for its queue and its channel.
	after  uint64
	errand func(*shard[K, In, Out])
}

func (c *parcel[K, In, Out]) allocate(n int, times, marks bool) {
	c.keys, c.values, c.pointers = make([]K, 0, n), make([]In, 0, n), !raw.PointerFree[single[K, In]]()
	if times {
		c.times = make([]window.Time, 0, n)
	}
	if marks {
		c.marks = make([]window.Time, 0, n)
	}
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
	for _, s := range p.shards {
		for range cap(s.pool) {
			c := new(parcel[K, In, Out])
			c.allocate(p.parcelLen(), p.timed && !p.stamps, p.timed)
			s.pool <- c
		}
	}
}

// pack appends the events of from that stand at the given indexes. There is room.
func (c *parcel[K, In, Out]) pack(spec *window.Spec, from *chunk[K, In, Out], indexes []uint32) {
	held := len(c.keys)
	if held == 0 {
		c.at = from.at
	}
	c.keys, c.values, c.times = pick(c.keys, from.keys, indexes), pick(c.values, from.values, indexes), pick(c.times, from.times, indexes)
	if len(c.marks) == 0 && len(from.marks) == 0 && (from.anyMark || from.at <= c.at || from.at < paneEnd(spec, c.at)) {
		return
	}
	c.marks = pad(pick(pad(c.marks, held, c.at), from.marks, indexes), len(c.keys), from.at)
	if held > 0 { // another sender may have been further on
		raiseAll(c.marks[held:], c.marks[held-1])
	}
}

// paneEnd returns the first time after t that is not as good as t for a mark or
// a stamp: the next start or end of a duration window, or else the next instant.
func paneEnd(spec *window.Spec, t window.Time) window.Time {
	if spec.Kind() != window.KindDuration || t < window.MinTime || t > window.MaxTime {
		return t + 1
	}
	size, _ := spec.Duration()
	return min(spec.NextEnd(t), spec.NextEnd(t.Add(size)).Add(-size))
}

// pad appends t until there are n marks.
func pad(marks []window.Time, n int, t window.Time) []window.Time {
	added := marks[len(marks):n]
	for i := range added {
		added[i] = t
	}
	return marks[:n]
}

// raiseAll raises marks that never fall to at least t.
func raiseAll(marks []window.Time, t window.Time) {
	for i := 0; i < len(marks) && marks[i] < t; i++ {
		marks[i] = t
	}
}

// pick appends the elements of src at the indexes, which rise, if src has any.
// It is kept apart so that its loop has the registers to itself.
//
//go:noinline
func pick[T any](dst, src []T, indexes []uint32) []T {
	if len(src) <= len(indexes) {
		return append(dst, src...)
	}
	added := dst[len(dst) : len(dst)+len(indexes)]
	i := 0
	for ; i+4 <= len(indexes); i += 4 {
		to, at := (*[4]T)(added[i:]), (*[4]uint32)(indexes[i:])
		to[0], to[1], to[2], to[3] = src[at[0]], src[at[1]], src[at[2]], src[at[3]]
	}
	for ; i < len(indexes); i++ {
		added[i] = src[indexes[i]]
	}
	return dst[:len(dst)+len(added)]
}
