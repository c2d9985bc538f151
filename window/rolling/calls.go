package rolling

import (
	"fmt"
	"sync/atomic"

	"github.com/sash/sash/internal/clock"
	"github.com/sash/sash/internal/pause"
)

// MaxCalls is the most calls in a [Ratio] by count. Each takes 8 bytes.
const MaxCalls = 1 << 24

// lastCalls is a ring of outcomes. A call takes the next ticket, and its slot
// unless a later ticket has it already. Whoever changes a slot then corrects the
// totals, so these are off by at most one for each call in progress.
type lastCalls struct {
	tickets atomic.Int64   // the number given out; negative once evicted
	totals  atomic.Int64   // calls<<32 + failures
	slots   []atomic.Int64 // ticket<<2 + outcome

	tenancy
	clock *clock.Clock
	idle  int64
	used  atomic.Int64 // when the last call came; kept only in a Map
}

// The outcomes. Erasing comes last, so that it wins over the same ticket's call.
const (
	success = iota + 1
	failure
	erased
)

// weights is what each outcome adds to the totals.
var weights = [4]int64{success: 1 << 32, failure: 1<<32 + 1}

func newLastCalls(in *setting) (*lastCalls, error) {
	if err := in.spec.Validate(); err != nil {
		return nil, err
	}
	size, slide := in.spec.Count()
	if slide != 1 {
		return nil, fmt.Errorf("rolling: spec %q: slide is %d, want 1: the last calls are %d/1", in.spec, slide, size)
	}
	if size > MaxCalls {
		return nil, fmt.Errorf("rolling: spec %q: size is %d, want at most %d", in.spec, size, MaxCalls)
	}
	l := &lastCalls{slots: make([]atomic.Int64, size), clock: in.clock, idle: int64(in.idle)}
	l.used.Store(in.clock.Now())
	return l, nil
}

func (l *lastCalls) add(failed bool) {
	if l.home != nil {
		if now := l.clock.Now(); l.used.Swap(now)/l.idle != now/l.idle {
			defer l.home.advance(stamp{time: now})
		}
	}
	ticket := l.tickets.Add(1) - 1
	if ticket < 0 {
		l.home.successor(true).(*lastCalls).add(failed)
		return
	}
	if pause.Enabled {
		pause.At("rolling ticketed")
	}
	l.put(ticket, success+failures(failed))
}

func (l *lastCalls) put(ticket, outcome int64) {
	slot, entry := &l.slots[ticket%int64(len(l.slots))], ticket<<2+outcome
	for old := slot.Load(); old < entry; old = slot.Load() {
		if !slot.CompareAndSwap(old, entry) {
			continue
		}
		if pause.Enabled {
			pause.At("rolling slotted")
		}
		if change := weights[outcome] - weights[old&3]; change != 0 {
			l.totals.Add(change)
		}
		return
	}
}

// live returns l or, if a Map has evicted it, what now stands for its key, or nil.
func (l *lastCalls) live() *lastCalls {
	if l.tickets.Load() < 0 {
		l, _ = l.home.successor(false).(*lastCalls)
	}
	return l
}

func (l *lastCalls) read() tally {
	if l = l.live(); l == nil {
		return tally{}
	}
	totals := l.totals.Load()
	failed := int64(int32(totals))
	calls := min(max((totals-failed)>>32, 0), int64(len(l.slots)))
	return tally{calls, min(max(failed, 0), calls)}
}

func (l *lastCalls) reset() {
	if l = l.live(); l == nil {
		return
	}
	end := max(0, l.tickets.Load())
	for ticket := max(0, end-int64(len(l.slots))); ticket < end; ticket++ {
		l.put(ticket, erased)
	}
}

// evict fails if a call takes a ticket meanwhile, since that call has stored its time.
func (l *lastCalls) evict(when times) bool {
	for {
		tickets := l.tickets.Load()
		if when != endOfTime && when.clock-l.used.Load() < l.idle {
			return false
		}
		if pause.Enabled {
			pause.At("rolling found idle")
		}
		if l.tickets.CompareAndSwap(tickets, never) {
			return true
		}
	}
}
