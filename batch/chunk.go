package batch

import (
	"context"

	"github.com/sash/sash/internal/pause"
	"github.com/sash/sash/internal/progress"
	"github.com/sash/sash/window"
)

// chunk is at most a parcel's worth of a batch, on its way to the shards.
type chunk[K comparable, In, Out any] struct {
	columns[K, In]
	newest  window.Time // of its times
	feed    *Feed[K, In, Out]
	moved   progress.Progress
	anyMark bool // its events fare the same under any earlier mark
}

// sendChunk sends all of a chunk, or none.
func (p *Pipeline[K, In, Out]) sendChunk(ctx context.Context, c *chunk[K, In, Out]) error {
	p.allocateParcels.Do(p.fillPools)
	if !p.timed {
		c.times = nil
	}
	r := routes.Get().(*route)
	defer routes.Put(r)
	if p.combine(c, &r.combiner) {
		return nil
	}
	p.route(r, c.keys)
	if short := len(c.keys) <= p.parcelLen()/4; !short || !p.topUp(c, r) {
		if err := p.dispatch(ctx, c, r); err != nil {
			return err
		}
	}
	if p.follows {
		p.publish(&c.moved, c.feed)
	}
	return nil
}

// markChunk gives a chunk its marks, as of now.
func (p *Pipeline[K, In, Out]) markChunk(c *chunk[K, In, Out], r *route) {
	switch {
	case p.follows:
		p.beginProgress(&c.moved, c.feed)
		c.at, c.marks = c.moved.Mark, nil
		if c.anyMark = p.mayPutOffMarks(c.keys) && c.moved.TakePunctual(c.times, c.newest); !c.anyMark {
			c.marks = c.moved.Take(&p.spec, r.marks[:], c.times, c.newest)
		}
	case p.timed:
		c.at = p.time()
	}
}

// mayPutOffMarks reports whether punctual events may be added before their
// watermarks rise. That would change sessions and which keys a cap admits, and
// in duration windows it costs each key a pane, which pays only if there is one.
func (p *Pipeline[K, In, Out]) mayPutOffMarks(keys []K) bool {
	if p.options.MaxKeys > 0 {
		return false
	}
	kind := p.spec.Kind()
	return kind == window.KindCountOrDuration || kind == window.KindDuration && keys[0] == keys[len(keys)/2] && keys[0] == keys[len(keys)-1]
}

// topUp adds a chunk to parcels that the shards have yet to take, so that short
// batches reach them as long ones. It never waits for room: if any shard has
// none, it does nothing and reports false.
func (p *Pipeline[K, In, Out]) topUp(c *chunk[K, In, Out], r *route) bool {
	p.markChunk(c, r)
	if pause.Enabled {
		pause.At("chunk marked")
	}
	p.gate.RLock()
	defer p.gate.RUnlock()
	ok, locked := p.reason.Load() == nil, 0
	for ; ok && locked < len(p.shards); locked++ { // in one order, so no two senders wait for each other
		if n := len(r.to(locked)); n > 0 {
			p.shards[locked].posting.Lock()
			ok = p.shards[locked].openFor(n)
		}
	}
	if ok {
		p.batched.Add(uint64(len(c.keys)))
	}
	for i, s := range p.shards[:locked] {
		if indexes := r.to(i); len(indexes) > 0 {
			fresh := s.open != nil && len(s.open.keys) == 0
			if ok {
				s.open.pack(&p.spec, c, indexes)
			}
			s.unlockOpen(fresh)
		}
	}
	return ok
}

// dispatch sends a chunk in parcels of its own, and waits for them if need be.
func (p *Pipeline[K, In, Out]) dispatch(ctx context.Context, c *chunk[K, In, Out], r *route) (err error) {
	var room [MaxShards]*parcel[K, In, Out]
	parcels := room[:len(p.shards)]
	for i, s := range p.shards { // in one order, so no two senders wait for each other
		if len(r.to(i)) == 0 {
			continue
		}
		if parcels[i], err = await(ctx, p, c.feed, s.pool); err != nil {
			p.returnParcels(parcels)
			return err
		}
	}
	p.markChunk(c, r)
	for i, own := range parcels {
		if own != nil {
			own.pack(&p.spec, c, r.to(i))
		}
	}
	if pause.Enabled {
		pause.At("chunk marked")
	}
	p.gate.RLock()
	defer p.gate.RUnlock()
	if err := p.refusal(); err != nil {
		p.returnParcels(parcels)
		return err
	}
	p.batched.Add(uint64(len(c.keys)))
	for i, own := range parcels {
		if own != nil {
			p.shards[i].post(own)
		}
	}
	return nil
}

func (p *Pipeline[K, In, Out]) returnParcels(parcels []*parcel[K, In, Out]) {
	for i, c := range parcels {
		if c != nil {
			c.empty()
			p.shards[i].pool <- c
		}
	}
}
