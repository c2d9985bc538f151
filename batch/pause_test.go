//go:build pause

package batch_test

import (
	"context"
	"errors"
	"runtime"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sash/sash/batch"
	"github.com/sash/sash/internal/pause"
	"github.com/sash/sash/internal/testkit/bubble"
)

// Each test holds one goroutine at a step while another runs past it. A lost
// wake-up leaves a result missing once the bubble is still.

func TestSendWhileTheShardGoesToSleep(t *testing.T) {
	for _, step := range []string{"shard read the time", "shard about to park", "shard found no work"} {
		for name, act := range map[string]func(*rig){
			"single":    func(r *rig) { r.sendAt("a", 10, "y") },
			"watermark": func(r *rig) { require.NoError(r.t, r.Advance(bubble.At(10))) },
			"batch": func(r *rig) {
				_, err := r.SendBatchAt(r.t.Context(), repeat("b", 10), repeat(bubble.At(10), 10), repeat("", 10))
				require.NoError(r.t, err)
			},
		} {
			t.Run(step+"/"+name, func(t *testing.T) {
				synctest.Test(t, func(t *testing.T) {
					r := newRig(t, "10s", batch.Options{Time: recorded(0), Shards: 1})
					synctest.Wait()
					trap := pause.Set(step)
					r.sendAt("a", 1, "x")
					<-trap.Reached
					act(r)
					trap.Release()
					r.expect("a[0,10)x")
				})
			})
		}
	}
}

func TestSenderHeldWhileItsWindowClosesIsNotLate(t *testing.T) {
	for step, n := range map[string]int{"queue about to claim": 1, "watermarks assigned": 10} {
		synctest.Test(t, func(t *testing.T) {
			r := newRig(t, "10s", batch.Options{Shards: 1})
			r.send("a", 9, "x")
			trap := pause.Set(step)
			go func() {
				_, err := r.SendBatch(t.Context(), repeat("a", n), repeat("", n))
				assert.NoError(t, err)
			}()
			bubble.SleepUntil(11)
			trap.Release()
			bubble.SleepUntil(20)
			r.expect("a[0,10)x", "a[10,20)")
		})
	}
}

func TestRoomMadeJustBeforeASenderWaits(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, release := stuck(t, 1)
		r.send("a", 0, "y")
		trap := pause.Set("sender found no room")
		go func() { assert.NoError(t, r.Send(t.Context(), "a", "z")) }()
		<-trap.Reached
		release()
		r.expect("a[0,1)x", "a[1,2)y")
		trap.Release()
		r.expect("a[2,3)z")
	})
}

func TestCloseCoversASendThatHasClaimedItsSlot(t *testing.T) {
	for _, step := range []string{"queue claimed", "queue stamped"} {
		r, trap := newRig(t, "5", batch.Options{Shards: 1}), pause.Set(step)
		sent, closed := make(chan error), make(chan error)
		go func() { sent <- r.TrySend("a", "x") }()
		<-trap.Reached
		go func() { closed <- r.Close(context.Background()) }()
		for !errors.Is(r.TrySend("b", ""), batch.ErrClosed) {
			runtime.Gosched()
		}
		trap.Release()
		require.NoError(t, <-sent)
		require.NoError(t, <-closed)
		require.Contains(t, r.lines, "a[0,1)x partial")
	}
}

func TestBatchBehindAHeldSendersBatchIsNotOvertaken(t *testing.T) {
	for name, c := range map[string]struct {
		next func(*rig)
		want string
	}{
		"by a single event": {func(r *rig) { r.sendAt("a", 1, "y"); synctest.Wait(); r.sendAt("c", 10, "") }, "a[0,10)xxxxxxxxxxy"},
		"by the watermark":  {func(r *rig) { r.sendAt("c", 10, "") }, "a[0,10)xxxxxxxxxx"},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				r := newRig(t, "10s", batch.Options{Time: recorded(0), Shards: 1})
				trap := pause.Set("message posted")
				defer trap.Release()
				go func() { assert.NoError(t, sendTen(t, r, "b", bubble.At(1), "")) }()
				<-trap.Reached
				require.NoError(t, sendTen(t, r, "a", bubble.At(1), "x"))
				c.next(r)
				r.expect("b[0,10)", c.want)
			})
		})
	}
}

func TestBatchAloneWakesTheShard(t *testing.T) {
	for _, step := range []string{"shard about to park", "shard found no work"} {
		synctest.Test(t, func(t *testing.T) {
			trap := pause.Set(step)
			r := newRig(t, "10", batch.Options{Time: batch.Manual(), Shards: 1})
			<-trap.Reached
			require.NoError(t, sendTen(t, r, "a", 0, ""))
			trap.Release()
			r.expect("a[0,10)")
		})
	}
}

func TestCloseWhileTheShardGoesToSleep(t *testing.T) {
	for _, step := range []string{"shard read the time", "shard about to park", "shard found no work"} {
		synctest.Test(t, func(t *testing.T) {
			trap := pause.Set(step)
			r := newRig(t, "10s", batch.Options{Shards: 1})
			<-trap.Reached
			time.AfterFunc(time.Second, trap.Release)
			require.NoError(t, r.Close(within(t, time.Minute)))
		})
	}
}

func TestBatchBegunBeforeTheWatermarkRoseJoinsALaterOne(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		asleep := pause.Set("shard found no work")
		r := newRig(t, "session:5s", batch.Options{Time: recorded(0), Shards: 1})
		<-asleep.Reached
		assigned := pause.Set("watermarks assigned")
		go func() { assert.NoError(t, sendTen(t, r, "late", bubble.At(1), "")) }()
		<-assigned.Reached
		require.NoError(t, sendTen(t, r, "a", bubble.At(20), ""))
		assigned.Release()
		synctest.Wait()
		asleep.Release()
		require.NoError(t, r.Flush(t.Context()))
		require.EqualValues(t, 10, r.Stats().Late)
	})
}
