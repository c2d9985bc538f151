package batch

import (
	"context"
	"fmt"

	"github.com/sash/sash/internal/kernel"
	"github.com/sash/sash/internal/progress"
	"github.com/sash/sash/window"
)

// fewEvents is the longest batch that is cheaper to send as single events.
const fewEvents = 8

// SendBatch adds events in processing time, waiting for room as Send does. It
// returns how many it accepted: all, or on an error those before the first that
// it refused. The slices are not kept.
func (p *Pipeline[K, In, Out]) SendBatch(ctx context.Context, keys []K, values []In) (int, error) {
	return p.sendBatch(ctx, false, nil, columns[K, In]{keys: keys, values: values})
}

// SendBatchAt is SendBatch in event time or manual time, with a time for each event.
func (p *Pipeline[K, In, Out]) SendBatchAt(ctx context.Context, keys []K, times []window.Time, values []In) (int, error) {
	return p.sendBatch(ctx, true, nil, columns[K, In]{keys: keys, times: times, values: values})
}

func (p *Pipeline[K, In, Out]) sendBatch(ctx context.Context, stamped bool, feed *Feed[K, In, Out], all columns[K, In]) (sent int, err error) {
	valid, invalid := p.checkBatch(stamped, feed, &all)
	if valid <= fewEvents {
		for ; sent < valid; sent++ {
			if stamped {
				err = p.sendAt(ctx, true, feed, all.keys[sent], all.times[sent], all.values[sent])
			} else {
				err = p.send(ctx, true, all.keys[sent], all.values[sent])
			}
			if err != nil {
				return sent, p.refuse(len(all.keys)-sent-1, err)
			}
		}
	} else {
		p.allocateParcels.Do(p.fillPools)
	}
	if !p.timed {
		all.times = nil
	}
	for sent < valid {
		n := min(valid-sent, p.parcelLen())
		if err := p.sendChunk(ctx, feed, all.slice(sent, sent+n)); err != nil {
			return sent, p.refuse(len(all.keys)-sent, err)
		}
		sent += n
	}
	if invalid != nil {
		return sent, p.refuse(len(all.keys)-sent, invalid)
	}
	return sent, nil
}

// checkBatch returns how many events may be sent, and why no more.
func (p *Pipeline[K, In, Out]) checkBatch(stamped bool, feed *Feed[K, In, Out], all *columns[K, In]) (int, error) {
	if err := p.checkMode(stamped, feed); err != nil {
		return 0, err
	}
	switch n := len(all.keys); {
	case len(all.values) != n:
		return 0, fmt.Errorf("batch: got %d values for %d keys", len(all.values), n)
	case stamped && len(all.times) != n:
		return 0, fmt.Errorf("batch: got %d times for %d keys", len(all.times), n)
	}
	valid, err := p.hasher.CheckAll(all.keys)
	if stamped && valid > 0 {
		if earliest, latest := kernel.Bounds(all.times[:valid]); earliest < window.MinTime || latest > window.MaxTime {
			for valid = 0; all.times[valid].Validate() == nil; {
				valid++
			}
			err = all.times[valid].Validate()
		}
	}
	if err != nil {
		err = fmt.Errorf("batch: event %d: %w", valid, err)
	}
	return valid, err
}

// sendChunk sends at most a parcel's worth of events: to all their shards, or
// to none.
func (p *Pipeline[K, In, Out]) sendChunk(ctx context.Context, feed *Feed[K, In, Out], chunk columns[K, In]) error {
	var parcels [MaxShards]*parcel[K, In, Out]
	var route route
	p.route(&route, chunk.keys)
	if err := p.takeParcels(ctx, feed, parcels[:len(p.shards)], &route); err != nil {
		return err
	}
	var moved progress.Progress
	p.beginProgress(&moved, feed)
	start := moved.Mark
	if p.follows() {
		p.packMarked(parcels[:len(p.shards)], &route, chunk, &moved)
	} else {
		pack(parcels[:len(p.shards)], &route, &chunk, nil)
	}
	if p.timed && p.options.Time.mode == processing {
		start = p.now()
	}
	if err := p.post(parcels[:len(p.shards)], start, len(chunk.keys)); err != nil {
		return err
	}
	if p.follows() {
		p.publish(&moved, feed)
	}
	return nil
}

// packMarked is pack with the watermark that each event meets.
func (p *Pipeline[K, In, Out]) packMarked(parcels []*parcel[K, In, Out], r *route, chunk columns[K, In], moved *progress.Progress) {
	if moved.Leap(p.spec, chunk.times) {
		pack(parcels, r, &chunk, nil)
		return
	}
	var marks [maxParcelLen]window.Time
	moved.Walk(marks[:], chunk.times)
	pack(parcels, r, &chunk, marks[:len(chunk.times)])
}

// takeParcels takes a buffer from each shard on the route. All senders go in
// the same order, so none waits for one that waits for it.
func (p *Pipeline[K, In, Out]) takeParcels(ctx context.Context, feed *Feed[K, In, Out], parcels []*parcel[K, In, Out], r *route) (err error) {
	for i, s := range p.shards {
		if r.len(i) == 0 {
			continue
		}
		if parcels[i], err = await(ctx, p, feed, s.pool); err != nil {
			p.returnParcels(parcels)
			return err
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

func (p *Pipeline[K, In, Out]) post(parcels []*parcel[K, In, Out], at window.Time, events int) error {
	p.gate.RLock()
	defer p.gate.RUnlock()
	if err := p.refusal(); err != nil {
		p.returnParcels(parcels)
		return err
	}
	p.batched.Add(uint64(events))
	for i, c := range parcels {
		if c != nil {
			p.shards[i].post(c, at)
		}
	}
	return nil
}
