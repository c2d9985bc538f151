// Package engine decides which window an event joins, when a window fires, and what
// is freed. It is plain Go over rows and times, compiled once: window.Keyed, the
// pipeline's shards and a topology's windows are thin typed fronts of an [Engine].
//
// An engine belongs to one goroutine. It takes no lock and reads no clock.
package engine

import (
	"errors"
	"math"

	"github.com/sash/sash/internal/fold"
	"github.com/sash/sash/internal/keytable"
	"github.com/sash/sash/internal/raw"
	"github.com/sash/sash/internal/slab"
)

// The watermark before time has moved, and the time at which nothing is due.
const (
	minTime = math.MinInt64
	maxTime = math.MaxInt64
)

// ErrClosed is the error of adding to an engine after Close.
var ErrClosed = errors.New("window: closed")

// errBroken is the error of using an engine that a panic has left halfway through a change.
var errBroken = errors.New("window: unusable since its aggregator panicked")

// Engine keeps the windows of many keys.
//
// It calls the user's functions only between its own steps, so they may call it in
// turn. Such a call first fires all that is due, and so acts as if it came after the
// call that is delivering.
type Engine struct {
	config Config
	ops    *fold.Ops
	kind   kind
	keys   keytable.Table // by value, since each pointer on the way to a row delays every Add
	group  *slab.Group
	timers timers
	memory memory

	watermark int64
	// due is a watermark before which no window fires. It may be earlier than need be.
	due int64
	// vacant is how many rows of keys have no events, and are kept in case they come back.
	vacant int

	timed   bool // events need timestamps
	hasLag  bool // and they move the watermark
	closed  bool
	closing bool // every window is due, and fires as a partial one

	accepted uint64
	outboxes
	scratch
}

// New returns an empty engine, which calls emit with the address of each result. That
// is a window.Result, and is only lent. The engines of one Config share nothing but
// the cap on keys.
func New(config Config, emit func(result raw.Pointer)) *Engine {
	e := &Engine{config: config, ops: config.Aggregator.NewOps(), watermark: minTime}
	e.timed = !e.isByCount() || config.IdleTimeout > 0
	e.hasLag = e.timed && config.HasLag
	e.outboxes = newOutboxes(config.Keys.Type, e.ops.Types, emit)
	e.empty()
	return e
}

func (e *Engine) isByCount() bool {
	_, slide := e.config.Spec.Count()
	return slide > 0
}

// empty drops every key, without emitting its windows.
func (e *Engine) empty() {
	e.group = new(slab.Group)
	e.timers = newTimers()
	e.memory = newMemory(e.config, e.timed)
	e.due = maxTime
	e.vacant = 0
	e.kind = newKind(e)
	e.keys = *keytable.New(e.config.Keys, e.kind.stateType(), e.group)
}

// Stats is a window.Stats.
type Stats struct {
	Aggregated, Late, OverCap, Results uint64
	Keys                               int
}

// Stats returns the counts so far.
func (e *Engine) Stats() Stats {
	return Stats{
		Aggregated: e.accepted - e.late.total - e.overCap.total,
		Late:       e.late.total,
		OverCap:    e.overCap.total,
		Results:    e.results.total,
		Keys:       e.heldKeys(),
	}
}

// isBroken reports whether an earlier call was cut short by the aggregator's panic. It is
// for the start of a call.
func (e *Engine) isBroken() bool { return e.working != 0 }

func (e *Engine) heldKeys() int { return e.keys.Len() - e.vacant }

// Watermark returns how far time has moved.
func (e *Engine) Watermark() int64 { return e.watermark }

// Due returns a watermark before which Advance emits nothing, or false if no window
// waits on time.
func (e *Engine) Due() (int64, bool) {
	return e.due, e.due != maxTime && e.heldKeys() > 0 && !e.isBroken()
}

// Advance moves the watermark to t, unless it is there already, and emits the windows
// that end by then.
func (e *Engine) Advance(t int64) {
	if e.isBroken() {
		return
	}
	e.moveTo(t)
	e.manageMemory()
}

// moveTo is Advance for use between the steps of another call.
func (e *Engine) moveTo(t int64) {
	e.watermark = max(e.watermark, t)
	e.catchUp()
}

// catchUp emits the windows that are due.
func (e *Engine) catchUp() {
	if e.watermark >= e.due {
		e.fireDue()
	}
}

func (e *Engine) fireDue() {
	e.memory.wasLarge = e.memory.wasLarge || e.keys.Large()
	e.working++
	for e.kind.fireNext() {
		e.deliverIfFull()
	}
	e.working--
	e.deliver()
}

// Current sets result to the key's next window due, as far as it has filled. It
// returns false if that holds no event.
func (e *Engine) Current(result, key raw.Pointer) bool {
	row := e.findHeld(key)
	if row == nil {
		return false
	}
	e.working++
	start, end, ok := e.kind.current(e.valueOf(result), row)
	e.working--
	if ok {
		e.label(result, start, end, true)
		e.key.Copy(result, e.keys.Key(row))
	}
	return ok
}

// Delete emits the key's open windows as Close would, and forgets the key. It reports
// whether the key was held.
func (e *Engine) Delete(key raw.Pointer) bool {
	row := e.findHeld(key)
	if row == nil {
		return false
	}
	e.working++
	e.kind.delete(row)
	e.working--
	e.deliver()
	return true
}

// findHeld fires what is due, and then returns the row of a key that is held, or nil.
func (e *Engine) findHeld(key raw.Pointer) raw.Pointer {
	if e.isBroken() || e.checkKey(key) != nil {
		return nil
	}
	if e.watermark >= e.due {
		key = e.outlastEmit(e.config.Keys.Type, key)
		e.fireDue()
	}
	if row := e.keys.Find(key); row != nil && e.kind.holds(row) {
		return row
	}
	return nil
}

// outlastEmit returns an address at which an argument stays as it is while due windows
// fire. A front stages its arguments in one place, which a call from emit would reuse.
func (e *Engine) outlastEmit(t *raw.Type, argument raw.Pointer) raw.Pointer {
	if e.delivering { // this is such a call, so emit will not be called again until it returns
		return argument
	}
	kept := t.New()
	t.Copy(kept, argument)
	return kept
}

// Close emits, marked partial, every window that holds events and is not yet due.
func (e *Engine) Close() {
	if e.closed || e.isBroken() {
		return
	}
	e.closed = true
	e.catchUp()
	e.closing = true
	e.working++
	e.kind.close()
	e.working--
	e.fireDue()
}
