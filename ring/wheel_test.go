package ring

import (
	"maps"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/sash/sash/internal/testkit"
)

func expired(w *Wheel, now int64) (deadlines []int64) {
	for _, deadline, ok := w.Expire(now); ok; _, deadline, ok = w.Expire(now) {
		deadlines = append(deadlines, deadline)
	}
	return deadlines
}

func TestWheelMatchesMap(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w, want, now := NewWheel(), map[uint32]int64{}, int64(math.MinInt64)
		base := rapid.SampledFrom([]int64{0, 1 << 40, math.MinInt64 + 1<<20 + 900, math.MaxInt64 - 1<<20 - 900}).Draw(t, "base")
		const firstID = cachedIDs - 20
		ids := rapid.Uint32Range(firstID, firstID+60)
		ticks := rapid.Custom(func(t *rapid.T) int64 { return base + rapid.Int64Range(-1<<20, 1<<20).Draw(t, "") })
		t.Repeat(map[string]func(*rapid.T){
			"schedule": func(t *rapid.T) {
				id, deadline := ids.Draw(t, "id"), ticks.Draw(t, "deadline")
				w.Schedule(id, deadline)
				want[id] = deadline
			},
			"move many": func(t *rapid.T) { // enough to fill blocks
				first, step := ticks.Draw(t, "first"), rapid.Int64Range(-3, 3).Draw(t, "step")
				for i := range rapid.Uint32Range(1, 300).Draw(t, "moves") {
					id := firstID + i%60
					want[id] = first + int64(i)*step
					w.Schedule(id, want[id])
				}
			},
			"cancel": func(t *rapid.T) {
				id := ids.Draw(t, "id")
				_, set := want[id]
				require.Equal(t, set, w.Cancel(id))
				delete(want, id)
			},
			"expire": func(t *rapid.T) {
				before := now
				now = max(now, ticks.Draw(t, "now"))
				for id, deadline, ok := w.Expire(now); ok; id, deadline, ok = w.Expire(now) {
					require.Equal(t, want[id], deadline)
					require.LessOrEqual(t, deadline, min(now, max(before, slices.Min(slices.Collect(maps.Values(want))))))
					delete(want, id)
				}
				next, _ := w.Next()
				for _, deadline := range want {
					require.True(t, now < next && next <= deadline)
				}
			},
			"": func(t *rapid.T) { require.Equal(t, len(want), w.Len()) },
		})
	})
}

func TestWheelFiresExactlyUpToALevelsEdge(t *testing.T) {
	w := NewWheel()
	expired(w, 0)
	for id, deadline := range []int64{65, 63, 64} {
		w.Schedule(uint32(id), deadline)
	}
	require.Equal(t, []int64{63, 64}, expired(w, 64))
}

func TestTimerMovedEarlierFiresOnce(t *testing.T) {
	w := NewWheel()
	w.Schedule(0, 11)
	require.Empty(t, expired(w, 5))
	w.Schedule(0, 6)
	require.Equal(t, []int64{6}, expired(w, 6))
	require.Empty(t, expired(w, 100))
}

func TestTimerMovedThenCancelledNeverFires(t *testing.T) {
	w := NewWheel()
	w.Schedule(0, 4)
	require.Empty(t, expired(w, 2))
	w.Schedule(0, 9)
	require.Empty(t, expired(w, 6))
	require.True(t, w.Cancel(0))
	require.Empty(t, expired(w, 100))
}

func repeating(w *Wheel, period, until int64) (firings int) {
	for id, deadline, ok := w.Expire(until); ok; id, deadline, ok = w.Expire(until) {
		w.Schedule(id, deadline+period)
		firings++
	}
	return firings
}

func TestTimersThatSetThemselvesAgain(t *testing.T) {
	w := NewWheel()
	for id := range uint32(1000) {
		w.Schedule(id, 1)
	}
	require.Equal(t, 200_000, repeating(w, 1, 200))
}

func TestWheelJumpsOverEmptyTime(t *testing.T) {
	const hour = int64(time.Hour / time.Millisecond)
	w := NewWheel()
	w.Schedule(0, 100*365*24*hour)
	w.Schedule(1, hour)
	require.Equal(t, 24_000, repeating(w, hour, 1000*24*hour))
}

func TestMovingTimersTakesNoMoreMemory(t *testing.T) {
	w, deadline := NewWheel(), int64(0)
	move := func() {
		for id := range uint32(10_000) {
			deadline++
			w.Schedule(id%1000, deadline%5000)
		}
	}
	move()
	testkit.NoAllocs(t, move)
	require.Len(t, expired(w, 5000), 1000)
}

func TestFiringTimersTakesNoMoreMemory(t *testing.T) {
	w, now := NewWheel(), int64(0)
	for id := range uint32(1000) {
		w.Schedule(id, 1)
	}
	fire := func() {
		if now += 64; repeating(w, 1, now) != 64_000 {
			t.Fatal("a timer is missing")
		}
	}
	fire()
	testkit.NoAllocs(t, fire)
}
