package load

import (
	"context"
	"errors"
	"runtime"
	"time"

	"github.com/sash/sash/batch"
	"github.com/sash/sash/window"
)

// producer is one sending goroutine. Others read its fields once it has ended.
type producer[K comparable, In any] struct {
	*generator[K, In]
	times   []window.Time // of the step being sent, in event time
	latency histogram
	refused []int64 // by key, with Shed
	// overdue is the runs of events that took so long to send that the watermark
	// may have passed some of their windows.
	overdue []span
	err     error
}

type span struct{ from, to int64 }

func (p *producer[K, In]) run(ctx context.Context) {
	if p.openLoop() {
		p.err = p.runOpen(ctx)
	} else {
		p.err = p.runClosed(ctx)
	}
}

// runClosed sends as fast as it can. It times one call in each step, so that
// the clock is not what is measured.
func (p *producer[K, In]) runClosed(ctx context.Context) error {
	for step := p.step(); !p.stopped.Load(); {
		to := p.next.Add(step)
		from, began := to-step, time.Since(p.start)
		if err := p.send(ctx, from, from+p.Batch, began); err != nil {
			return err
		}
		sent := time.Since(p.start)
		p.latency.record(sent-began, 1)
		if err := p.send(ctx, from+p.Batch, to, sent); err != nil {
			return err
		}
	}
	return nil
}

// runOpen sends what is due, without waiting for a batch to fill.
func (p *producer[K, In]) runOpen(ctx context.Context) error {
	const latencyGroups = 4
	plan, step := p.schedule(), p.step()
	total := plan.dueBy(p.Duration - 1)
	for now := time.Since(p.start); !p.stopped.Load(); {
		from := p.next.Load()
		if from >= total {
			break
		}
		to := min(plan.dueBy(now), from+step, total)
		if to <= from {
			p.wait(plan.due(from) - now)
			now = time.Since(p.start)
		} else if p.next.CompareAndSwap(from, to) {
			if err := p.send(ctx, from, to, now); err != nil {
				return err
			}
			now = time.Since(p.start)
			p.latency.recordRun(plan, from, to, now, latencyGroups)
		}
	}
	return nil
}

// wait passes some of d. A sleep can overrun by a millisecond, which would
// count as latency, so the last stretch is spent yielding.
func (p *producer[K, In]) wait(d time.Duration) {
	const spin, longest = 2 * time.Millisecond, 20 * time.Millisecond
	switch {
	case p.simulated:
		time.Sleep(min(d, longest))
	case d > spin:
		time.Sleep(min(d-spin, longest))
	default:
		runtime.Gosched()
	}
}

// send offers the events from one number up to another, at most a step of them.
func (p *producer[K, In]) send(ctx context.Context, from, to int64, now time.Duration) error {
	if from == to {
		return nil
	}
	at, n := int(from%p.length()), int(to-from)
	names, values := p.names[at:at+n], p.values[at:at+n]
	if !p.eventTime() {
		return p.offer(ctx, at, names, nil, values)
	}
	stamp := window.At(p.start).Add(now)
	for i, delay := range p.delays[at : at+n] {
		p.times[i] = stamp.Add(-delay)
	}
	err := p.offer(ctx, at, names, p.times[:n], values)
	if time.Since(p.start)-now >= p.Lag/2 {
		p.overdue = append(p.overdue, span{from, to})
	}
	return err
}

// offer makes the calls. The events start at a place of the tape, and times is
// nil in processing time.
func (p *producer[K, In]) offer(ctx context.Context, place int, names []K, times []window.Time, values []In) (err error) {
	target, size := p.target, int(p.Batch)
	for i := 0; i < len(names) && err == nil; i += size {
		switch end := min(i+size, len(names)); {
		case size > 1 && times == nil:
			_, err = target.SendBatch(ctx, names[i:end], values[i:end])
		case size > 1:
			_, err = target.SendBatchAt(ctx, names[i:end], times[i:end], values[i:end])
		case p.Shed && times == nil:
			err = p.shed(place+i, target.TrySend(names[i], values[i]))
		case p.Shed:
			err = p.shed(place+i, target.TrySendAt(names[i], times[i], values[i]))
		case times == nil:
			err = target.Send(ctx, names[i], values[i])
		default:
			err = target.SendAt(ctx, names[i], times[i], values[i])
		}
	}
	return err
}

// shed counts a refusal for want of room, and passes on any other error.
func (p *producer[K, In]) shed(place int, err error) error {
	if err == nil || !errors.Is(err, batch.ErrFull) {
		return err
	}
	p.refused[p.keys[place%len(p.keys)]]++
	return nil
}
