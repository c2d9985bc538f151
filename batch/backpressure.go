package batch

import (
	"context"
	"errors"

	"github.com/sash/sash/internal/pause"
	"github.com/sash/sash/ring"
)

// fullPolicy says what a send does when its shard has no room.
type fullPolicy bool

const (
	failIfFull fullPolicy = false
	waitIfFull fullPolicy = true
)

// beginWait registers a sender that will wait for room in the queue. The sender
// must try the queue once more before it waits: either that push finds the room
// that the shard has just made, or the shard sees the waiter and offers it.
func (s *shard) beginWait() { s.waiters.Add(1) }

// endWait undoes beginWait. The shard makes one offer however much room it has
// made, so each waiter that leaves passes the offer on.
func (s *shard) endWait() {
	s.waiters.Add(-1)
	s.offerRoom()
}

// offerRoom lets one waiting sender, if there is any, try the queue again.
func (s *shard) offerRoom() {
	if s.waiters.Load() > 0 {
		signal(s.room)
	}
}

// awaitRoom follows a push to the queue that failed with pushErr. It returns nil
// when the push is worth another try, or else the error of the send.
func (s *shard) awaitRoom(ctx context.Context, ifFull fullPolicy, feed *feedState, pushErr error) error {
	if errors.Is(pushErr, ring.ErrClosed) {
		return s.core.refusal()
	}
	if ifFull == failIfFull {
		return ErrFull
	}
	if pause.Enabled {
		pause.At("sender found no room")
	}
	_, err := await(ctx, s.core, feed, s.room)
	return err
}

// await receives from room, which is a shard's offers of room or its pool of
// batches. It is the only place where a sender waits for a shard, and gives up if
// input stops or ctx ends. The feed may be nil.
func await[T any](ctx context.Context, c *core, feed *feedState, room <-chan T) (T, error) {
	select {
	case got := <-room:
		return got, nil
	default:
	}
	var none T
	if c.life.workers.HasCaller() {
		return none, ErrReentrant
	}
	c.blockedSenders.Add(1)
	defer c.blockedSenders.Add(-1)
	if feed != nil {
		feed.addWaiters(1)
		defer feed.addWaiters(-1)
	}
	select {
	case got := <-room:
		return got, nil
	case <-c.gate.stopped:
		return none, c.refusal()
	case <-ctx.Done():
		return none, ctx.Err()
	}
}
