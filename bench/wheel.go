package main

import (
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/sash/sash/ring"
)

func wheelRows() []row { return []row{{id: "wheel/1M", speedup: 10, build: wheelMatch}} }

// timers is what both contestants do to a random sample of a million timers,
// whose deadlines are one to two hours off.
type timers struct {
	set    func(ids []uint32, delays []time.Duration)
	cancel func(ids []uint32) (wereSet int)
}

func wheelMatch(m *match) error {
	const count, sample = 1 << 20, 1 << 16
	random := rand.New(rand.NewPCG(5, 6))
	ids, delays := make([]uint32, count), make([]time.Duration, count)
	for i, id := range random.Perm(count) {
		ids[i], delays[i] = uint32(id), time.Hour+time.Duration(random.Int64N(int64(time.Hour)))
	}
	var sides [2][3]*contestant
	for side, t := range []timers{wheelTimers(), runtimeTimers(count)} {
		t.set(ids, delays)
		if n := t.cancel(ids[:sample]) + t.cancel(ids[:sample]); n != sample {
			return fmt.Errorf("%d of %d timers were cancelled", n, sample)
		}
		m.cleanup = append(m.cleanup, func() { t.cancel(ids) })
		var chosen []uint32
		var fresh []time.Duration
		choose := func() {
			t.set(chosen, fresh) // so that a million are set again
			chosen, fresh = ids[random.IntN(count-sample):][:sample], delays[random.IntN(count-sample):][:sample]
		}
		t.set(ids[:sample], delays)
		set := func() int { t.set(chosen, fresh); return sample }
		sides[side] = [...]*contestant{
			{name: "schedule", prepare: func() { choose(); t.cancel(chosen) }, step: set},
			{name: "move", prepare: choose, step: set},
			{name: "cancel", prepare: choose, step: func() int { return t.cancel(chosen) }},
		}
	}
	for i, rival := range sides[1] {
		rival.name = "runtime timers"
		m.add(sides[0][i], rival)
	}
	return nil
}

func wheelTimers() timers {
	w := ring.NewWheel()
	w.Expire(0)
	return timers{
		set: func(ids []uint32, delays []time.Duration) {
			for i, id := range ids {
				w.Schedule(id, delays[i].Milliseconds())
			}
		},
		cancel: func(ids []uint32) (wereSet int) {
			for _, id := range ids {
				if w.Cancel(id) {
					wereSet++
				}
			}
			return wereSet
		},
	}
}

func runtimeTimers(count int) timers {
	all := make([]*time.Timer, count)
	for i := range all {
		all[i] = time.AfterFunc(time.Hour, func() {})
	}
	return timers{
		set: func(ids []uint32, delays []time.Duration) {
			for i, id := range ids {
				all[id].Reset(delays[i])
			}
		},
		cancel: func(ids []uint32) (wereSet int) {
			for _, id := range ids {
				if all[id].Stop() {
					wereSet++
				}
			}
			return wereSet
		},
	}
}
