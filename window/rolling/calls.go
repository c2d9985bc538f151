package rolling

import (
	"fmt"
	"math"
	"sync/atomic"

	"github.com/sash/sash/internal/clock"
	"github.com/sash/sash/internal/pause"
)

// MaxCalls is the most calls in a [Ratio] by count. Each takes 8 bytes.
const MaxCalls = 1 << 24

// lastCalls is the state of a Ratio by count: a ring of the last calls' outcomes.
// It has no mutex.
//
//  1. Each call takes the next ticket, which names its slot in the ring.
//  2. A slot belongs to the highest ticket that has reached it. So a call that was
//     held up for a lap of the ring displaces no newer one.
//  3. The goroutine that changes a slot then corrects the totals by the difference.
//     So the totals are off by at most one for each call in progress.
type lastCalls struct {
	tickets atomic.Int64   // the number given out; negative once evicted
	totals  atomic.Int64   // a totalsWord
	slots   []atomic.Int64 // each a slotWord, which only ever increases

	// These matter only in a Map.
	entry       anyEntry // nil outside a Map
	clock       *clock.Clock
	idleTimeout int64
	lastUsed    atomic.Int64 // the time of the last call, or else of creation
}

// evictedTickets is so far below zero that later calls cannot count it back up.
const evictedTickets = math.MinInt64

// An outcome is what a slot says of its call. It is 0 in a slot that was never used.
type outcome int64

const (
	success outcome = iota + 1
	failure
	erased // by a reset; the greatest, so that it wins over the call with the same ticket
)

// A slotWord is the content of a slot. Words compare by ticket, and then by outcome.
//
//	 63                  2 1       0
//	+---------------------+---------+
//	|       ticket        | outcome |
//	+---------------------+---------+
type slotWord int64

const (
	outcomeBits = 2
	outcomeMask = 1<<outcomeBits - 1
)

func packSlot(ticket int64, o outcome) slotWord { return slotWord(ticket<<outcomeBits + int64(o)) }

func (w slotWord) unpack() (ticket int64, o outcome) {
	return int64(w >> outcomeBits), outcome(w & outcomeMask)
}

// A totalsWord is the numbers of calls and of failures in the ring, so that one
// atomic addition changes both:
//
//	 63             32 31              0
//	+-----------------+-----------------+
//	|      calls      |    failures     |
//	+-----------------+-----------------+
//
// Corrections can arrive out of order, so either number may be negative for a moment.
// The halves are therefore added, not or-ed, and unpack undoes any borrow.
type totalsWord int64

func packTotals(calls, failures int64) totalsWord { return totalsWord(calls<<32 + failures) }

func (w totalsWord) unpack() (calls, failures int64) {
	failures = int64(int32(w))
	return (int64(w) - failures) >> 32, failures
}

// totalsOf is what a slot with each outcome contributes to the totals.
var totalsOf = [outcomeMask + 1]totalsWord{
	success: packTotals(1, 0),
	failure: packTotals(1, 1),
}

func newLastCalls(cfg *config) (*lastCalls, error) {
	if err := cfg.spec.Validate(); err != nil {
		return nil, err
	}
	size, slide := cfg.spec.Count()
	if slide != 1 {
		return nil, fmt.Errorf("rolling: spec %q: slide is %d, want 1: the last calls are %d/1", cfg.spec, slide, size)
	}
	if size > MaxCalls {
		return nil, fmt.Errorf("rolling: spec %q: size is %d, want at most %d", cfg.spec, size, MaxCalls)
	}
	l := &lastCalls{slots: make([]atomic.Int64, size), clock: cfg.clock, idleTimeout: int64(cfg.idleTimeout)}
	l.lastUsed.Store(cfg.clock.Now())
	return l, nil
}

// add records one call.
func (l *lastCalls) add(failed bool) {
	if l.entry != nil {
		now := l.clock.Now()
		previous := l.lastUsed.Swap(now) // this must come before the ticket; see evictIfIdle
		// There are no turnovers to set off sweeps, so one call in each idle timeout does.
		if previous/l.idleTimeout != now/l.idleTimeout {
			defer l.entry.timeAdvanced(timestamp{time: now})
		}
	}
	ticket := l.tickets.Add(1) - 1
	if ticket < 0 { // l has been evicted
		l.entry.current(true).(*lastCalls).add(failed)
		return
	}
	if pause.Enabled {
		pause.At("rolling took a ticket")
	}
	l.put(ticket, success+outcome(oneIf(failed))) // success or failure, without a branch
}

// put writes an outcome to the ticket's slot, unless a greater word is already there.
func (l *lastCalls) put(ticket int64, o outcome) {
	slot := &l.slots[ticket%int64(len(l.slots))]
	word := packSlot(ticket, o)
	for {
		old := slotWord(slot.Load())
		if old >= word {
			return
		}
		if !slot.CompareAndSwap(int64(old), int64(word)) {
			continue
		}

		// This goroutine displaced old, so it alone takes old out of the totals.
		if pause.Enabled {
			pause.At("rolling wrote a slot")
		}
		_, displaced := old.unpack()
		if change := totalsOf[o] - totalsOf[displaced]; change != 0 {
			l.totals.Add(int64(change))
		}
		return
	}
}

// current returns l or, if a Map has evicted l, the current state of its key. It
// returns nil if the key is absent.
func (l *lastCalls) current() *lastCalls {
	if l.tickets.Load() < 0 {
		l, _ = l.entry.current(false).(*lastCalls)
	}
	return l
}

// read returns the number of calls as the count, and the number of failures as the sum.
func (l *lastCalls) read() countSum {
	l = l.current()
	if l == nil {
		return countSum{}
	}
	calls, failures := totalsWord(l.totals.Load()).unpack()
	// Calls in progress can leave the totals outside what is possible.
	calls = min(max(calls, 0), int64(len(l.slots)))
	failures = min(max(failures, 0), calls)
	return countSum{count: calls, sum: failures}
}

// reset erases the calls that have taken a ticket so far, even those still in progress.
func (l *lastCalls) reset() {
	l = l.current()
	if l == nil {
		return
	}
	end := max(0, l.tickets.Load())
	for ticket := max(0, end-int64(len(l.slots))); ticket < end; ticket++ {
		l.put(ticket, erased)
	}
}

func (l *lastCalls) attach(e anyEntry) { l.entry = e }

// evictIfIdle loses no call that races with it. A call stores its time and then takes
// a ticket. If the ticket comes before the compare-and-swap, that fails, and the next
// try sees the time. If it comes after, it is negative, and the call is forwarded.
func (l *lastCalls) evictIfIdle(now present) bool {
	for {
		tickets := l.tickets.Load()
		if now != atMaxTime && now.clock-l.lastUsed.Load() < l.idleTimeout {
			return false
		}
		if pause.Enabled {
			pause.At("rolling found idle")
		}
		if l.tickets.CompareAndSwap(tickets, evictedTickets) {
			return true
		}
	}
}
