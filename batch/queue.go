package batch

import (
	"context"

	"github.com/sash/sash/internal/raw"
	"github.com/sash/sash/ring"
	"github.com/sash/sash/window"
)

// queue is a shard's single events, as the core sees them. An event's position is
// the number of events pushed before it.
type queue interface {
	// pushed returns the position of the next event to be accepted.
	pushed() uint64
	// taken returns the position of the next event to be taken.
	taken() uint64
	// take moves the oldest events that are ready into dst, which is empty, and
	// returns how many: at most limit, and perhaps none. Only the shard calls it.
	take(dst *batch, limit int) int
	// close refuses later pushes, which makes pushed final.
	close()
}

// event is a single event in a queue.
type event[K comparable, In any] struct {
	key   K
	value In
	time  window.Time // unused in processing time
	// watermark is the one that the event met when it was accepted. In processing
	// time that is the clock, and so also the event's timestamp.
	watermark window.Time
}

// typedQueue is the queue for one type of key and value. Senders push to it
// directly, so a single event crosses no interface.
type typedQueue[K comparable, In any] struct {
	events *ring.Queue[event[K, In]]
	shard  *shard // to be woken after each push
}

func newTypedQueue[K comparable, In any](s *shard, capacity int) typedQueue[K, In] {
	events, err := ring.NewQueue[event[K, In]](capacity)
	mustSucceed(err)
	return typedQueue[K, In]{events: events, shard: s}
}

// pushSlow follows a push that failed. It tries again until e is accepted or refused.
func (q *typedQueue[K, In]) pushSlow(ctx context.Context, ifFull fullPolicy, feed *feedState, e event[K, In]) error {
	s, c := q.shard, q.shard.core
	if ifFull == waitIfFull {
		s.beginWait()
		defer s.endWait()
	}
	for {
		if c.followsClock {
			e.watermark = c.now() // an event is stamped when it is accepted, not when it was offered
		}
		pushErr := q.events.TryPush(e)
		if pushErr == nil {
			s.wake()
			return nil
		}
		if err := s.awaitRoom(ctx, ifFull, feed, pushErr); err != nil {
			return c.refuse(1, err)
		}
	}
}

func (q *typedQueue[K, In]) pushed() uint64 { return q.events.Pushed() }
func (q *typedQueue[K, In]) taken() uint64  { return q.events.Released() }
func (q *typedQueue[K, In]) close()         { q.events.Close() }

func (q *typedQueue[K, In]) take(dst *batch, limit int) int {
	events := q.events.Peek(limit)
	n := len(events)
	if n == 0 {
		return 0
	}
	keys, values := raw.Values[K](dst.keys)[:n], raw.Values[In](dst.values)[:n]
	for i := range events {
		keys[i], values[i] = events[i].key, events[i].value
	}
	dst.len = n

	if q.shard.core.needsTime {
		times, watermarks := dst.times[:n], dst.watermarks[:n]
		// Senders race between reading the watermark and pushing, so the events'
		// watermarks may fall. Those of a batch must not.
		highest := minTime
		for i := range events {
			highest = max(highest, events[i].watermark)
			times[i], watermarks[i] = events[i].time, highest
		}
		dst.times, dst.watermarks = times, watermarks
	}
	q.events.Release(n)
	return n
}
