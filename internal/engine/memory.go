package engine

import (
	"time"

	"github.com/sash/sash/internal/slab"
)

// An engine reuses the memory that keys and panes leave, so a steady load allocates
// nothing. To give memory back after a spike, it reviews its slabs at intervals. If one
// has been mostly empty for a whole interval, the engine goes over its rows, a few at
// the end of each call, and lets what they hold move to the lowest pages. Then the
// pages above go to the garbage collector.

const (
	// reviewEvery is the interval in the watermark's time.
	reviewEvery = int64(time.Minute)
	// reviewEveryEvents is the interval of an engine whose watermark does not move.
	reviewEveryEvents = 2048
	// eventIntervals is how many such intervals a load may take to build up.
	eventIntervals = 1024
	// rowsPerStep bounds the work of one step of shrinking.
	rowsPerStep = 256
	// A call takes one step, and one more for so much time or so many events since the
	// last call, up to maxSteps. So memory goes back even if calls are few.
	timePerStep   = reviewEvery / 256
	eventsPerStep = 64
	maxSteps      = 1024
)

// phase is how far an engine has got in giving memory back.
type phase uint8

const (
	waiting phase = iota // for the next review
	relocating
	trimming
)

type memory struct {
	// The next review or step comes when the watermark or the number of events gets here.
	atTime  int64
	atEvent uint64
	// The last one came here.
	lastTime  int64
	lastEvent uint64

	phase       phase
	lastRow     uint32 // that was relocated
	movingRows  bool   // the key table shrinks too
	fitting     bool   // and so do accumulators that have far too much room
	wasRoomy    bool   // the last review found such accumulators
	intervals   int    // in a window
	slide       int64  // in time or in events
	sparesSince int64  // the watermark or the number of events at their last review

	wasLarge     bool   // there may be memory to give back, even if no event comes
	eventsBefore uint64 // at the last review
	quietReviews int    // in a row, with no event between them
}

func newMemory(config Config, timed bool) memory {
	m := memory{atTime: minTime + 1, atEvent: reviewEveryEvents}
	size, slide := config.Spec.Duration()
	m.intervals = int(int64(max(size, config.IdleTimeout))/reviewEvery) + 1
	m.slide = int64(slide)
	if _, countSlide := config.Spec.Count(); !timed {
		m.slide = int64(countSlide)
	}
	return m
}

// NextWork is Due for a caller that sleeps in between, and wants memory given back
// although no event comes.
func (e *Engine) NextWork() (watermark int64, ok bool) {
	if !e.memory.wasLarge || !e.timed {
		return e.Due()
	}
	nextStep := max(e.memory.atTime, e.watermark+1) // one that is overdue comes when time next moves
	return min(e.due, nextStep), true
}

// manageMemory comes last in a call, when no row's address or id is in use.
func (e *Engine) manageMemory() {
	if e.watermark >= e.memory.atTime || e.accepted >= e.memory.atEvent {
		e.reviewOrShrink()
	}
}

func (e *Engine) reviewOrShrink() {
	m := &e.memory
	if e.delivering || e.closed { // a call further up the stack may be going over the rows
		return
	}
	if m.phase == waiting {
		e.review()
	} else {
		extra := uint64(e.watermark-m.lastTime)/uint64(timePerStep) + (e.accepted-m.lastEvent)/eventsPerStep
		e.shrink(min(1+extra, maxSteps))
	}
	m.lastTime, m.lastEvent = e.watermark, e.accepted
	switch {
	case m.phase != waiting:
		m.atTime = minTime
	case e.hasTime():
		m.atTime = min(e.watermark, maxTime-reviewEvery) + reviewEvery
		m.atEvent = 1<<64 - 1
	default:
		m.atTime = minTime + 1
		m.atEvent = e.accepted + reviewEveryEvents
		if !e.timed {
			m.atTime = maxTime
		}
	}
}

func (e *Engine) shrink(steps uint64) {
	m := &e.memory
	for ; steps > 0 && m.phase != waiting; steps-- {
		if m.phase == relocating {
			e.relocateRows()
		} else if e.group.Trim() {
			e.dropScratch()
			m.phase = waiting
		}
	}
}

// hasTime reports whether intervals go by the watermark.
func (e *Engine) hasTime() bool { return e.timed && e.watermark != minTime }

func (e *Engine) review() {
	m := &e.memory
	intervals := m.intervals
	if !e.hasTime() {
		intervals = eventIntervals
	}
	hasManySpares := e.reviewSpares(intervals)
	e.shrinkOutboxes()

	m.quietReviews++
	if e.accepted != m.eventsBefore {
		m.quietReviews = 0
	}
	m.eventsBefore = e.accepted
	const enoughReviews = 4 // what they have not given back, more of them will not
	m.wasLarge = (e.group.HasSurplus() || hasManySpares) && m.quietReviews < enoughReviews

	// A window that has just ended leaves too much room, but only for one review.
	isRoomy := e.group.InUse.Review(intervals)
	m.fitting = m.wasRoomy && isRoomy
	m.wasRoomy = isRoomy

	if e.group.ReviewSlabs(intervals) || m.fitting {
		e.startRelocating()
	}
}

// reviewSpares drops the spare boxes that have not been needed. It reports whether there
// were far more than the keys can use.
func (e *Engine) reviewSpares(intervals int) (wereMany bool) {
	const fewSpares = 64
	spares, capacity := e.group.Spares()
	values := e.group.InUse.Values
	wereMany = spares > 4*e.keys.Len()+fewSpares || capacity > 4*values+slab.LittleRoom

	// Each key needs its spares once a slide, which may be longer than an interval. How
	// many it needs varies, so they are kept if they have less room than is in use.
	m := &e.memory
	now, slide := e.watermark, m.slide
	if !e.hasTime() {
		now, slide = int64(e.accepted), m.slide*int64(e.keys.Len())
	}
	hadTheirChance := uint64(now-m.sparesSince) >= 2*uint64(slide)
	if wereMany || hadTheirChance && capacity > values {
		e.group.ReviewSpares(intervals)
		m.sparesSince = now
	}
	return wereMany
}

func (e *Engine) startRelocating() {
	m := &e.memory
	m.phase = relocating
	m.lastRow = 0
	m.movingRows = e.keys.StartShrinking()
	if m.movingRows {
		e.timers = timers{wheel: newTimers().wheel, old: e.timers.wheel}
	}
}

// relocateRows takes the next few rows, in order of id. A row moves only to a lower id,
// and a new one starts out where it should be, so one pass is enough.
func (e *Engine) relocateRows() {
	m := &e.memory
	for range rowsPerStep {
		m.lastRow = e.keys.Next(m.lastRow)
		if m.lastRow == 0 {
			e.keys.EndShrinking()
			e.timers.old = nil
			m.phase = trimming
			return
		}
		e.kind.relocate(e.keys.At(m.lastRow))
		if m.movingRows {
			e.kind.cancelTimer(m.lastRow)
			row, id := e.keys.Relocate(m.lastRow)
			e.kind.setTimer(id, row)
		}
	}
}

// dropScratch forgets the addresses of rows, which would keep their old pages alive.
func (e *Engine) dropScratch() {
	clear(e.rows[:])
	e.keys.DropScratch()
}
