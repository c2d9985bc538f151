package engine

import (
	"github.com/sash/sash/internal/fold"
	"github.com/sash/sash/internal/raw"
)

// deliverEvery bounds the results that wait while many windows fire at once. A call from
// emit escapes that bound, since it fires all that is due and can deliver none of it.
const deliverEvery = 256

// outbox holds what is for the user until the engine is between steps, where the
// user's function may safely call back into it.
type outbox struct {
	receive func(item raw.Pointer) // may be nil
	item    *raw.Type
	items   raw.List
	next    int    // the first item not yet received
	total   uint64 // of items so far, counting those that had nobody to receive them
}

// drain hands over the items that are there now. Those that this causes move up, so
// that a long chain of them takes no room.
func (o *outbox) drain() {
	items := o.items.Slice(o.item) // these stay as they are, even if the list grows
	for o.next < items.Len && o.receive != nil {
		o.next++
		o.receive(items.At(o.next - 1))
	}
	caused := o.items.Slice(o.item).From(items.Len)
	if caused.Len > 0 {
		o.item.CopyAll(o.items.Slice(o.item), caused)
	}
	o.items.Truncate(o.item, caused.Len)
	o.next = 0
}

// outboxes is all that waits for the user.
type outboxes struct {
	results       outbox // of window.Result
	late, overCap outbox // of window.Event
	waiting       int    // items in the three
	delivering    bool
	// working counts the calls into the kind that have yet to return. It is 0 while the user
	// has control, unless the aggregator has panicked in one.
	working int

	// The fields of the two types. Each starts with its key.
	key        *raw.Type
	bounds     raw.Field[[2]int64] // its start and end
	value      uintptr
	partial    raw.Field[bool]
	eventTime  raw.Field[int64]
	eventValue uintptr
}

func newOutboxes(key *raw.Type, types fold.Types, emit func(raw.Pointer)) outboxes {
	time := raw.TypeFor[int64]()
	result, inResult := raw.Struct(key, time, time, types.Out, raw.TypeFor[bool]())
	event, inEvent := raw.Struct(key, time, types.In)
	return outboxes{
		results: outbox{receive: emit, item: result}, late: outbox{item: event}, overCap: outbox{item: event},
		key:    key,
		bounds: raw.Field[[2]int64](inResult[1]),
		value:  inResult[3], partial: raw.Field[bool](inResult[4]),
		eventTime: raw.Field[int64](inEvent[1]), eventValue: inEvent[2],
	}
}

// OnLate sets the hook for events that come after all their windows have fired. It
// gets the address of a window.Event, which is only lent. It may be nil.
func (o *outboxes) OnLate(hook func(event raw.Pointer)) { o.late.receive = hook }

// OnOverCap is OnLate for the events that the cap on keys turns away.
func (o *outboxes) OnOverCap(hook func(event raw.Pointer)) { o.overCap.receive = hook }

// nextResults returns the next n places of the outbox. The caller sets their values in
// place, and then emits them one by one.
func (o *outboxes) nextResults(n int) raw.Slice { return o.results.items.Room(o.results.item, n) }

func (o *outboxes) nextResult() raw.Pointer { return o.results.items.Next(o.results.item) }

func (o *outboxes) valueOf(result raw.Pointer) raw.Pointer { return raw.Offset(result, o.value) }

// label sets all of a result but its key and value.
func (o *outboxes) label(result raw.Pointer, start, end int64, partial bool) {
	*o.bounds.Of(result) = [2]int64{start, end}
	*o.partial.Of(result) = partial
}

// emit completes the first of nextResults, and adds it to the outbox.
func (o *outboxes) emit(result, key raw.Pointer, start, end int64, partial bool) {
	o.results.items.Commit(1)
	o.results.total++
	o.waiting++
	o.label(result, start, end, partial)
	o.key.Copy(result, key)
}

// turnAway puts the events from i up to j, all of one key, into the late or the
// overCap outbox.
func (e *Engine) turnAway(to *outbox, key raw.Pointer, batch *events, i, j int) {
	to.total += uint64(j - i)
	for ; i < j && to.receive != nil; i++ {
		event := to.items.Extend(to.item, 1).Data
		e.key.Copy(event, key)
		e.ops.In.Copy(raw.Offset(event, e.eventValue), batch.values.At(i))
		*e.eventTime.Of(event) = 0
		if len(batch.times) > 0 {
			*e.eventTime.Of(event) = batch.time(i)
		}
		e.waiting++
	}
}

func (o *outboxes) deliverIfFull() {
	if o.waiting >= deliverEvery {
		o.drain()
	}
}

func (o *outboxes) deliver() {
	if o.waiting > 0 {
		o.drain()
	}
}

func (o *outboxes) drain() {
	if o.delivering {
		return // the call further up the stack goes on, which keeps the order
	}
	o.delivering = true
	defer func() { o.delivering = false }()
	suspended := o.working
	o.working = 0 // so a panic in the user's function, which harms nothing, leaves the engine usable
	for o.results.items.Len() > 0 || o.hasEvents() {
		o.results.drain()
		if o.hasEvents() {
			o.late.drain()
			o.overCap.drain()
		}
	}
	o.working += suspended
	o.waiting = 0
}

func (o *outboxes) hasEvents() bool { return o.late.items.Len()+o.overCap.items.Len() > 0 }

// shrinkOutboxes gives back the room of empty outboxes that have grown past their usual size.
func (o *outboxes) shrinkOutboxes() {
	for _, box := range [...]*outbox{&o.results, &o.late, &o.overCap} {
		if box.items.Len() == 0 && box.items.Cap() > 4*maxRun {
			box.items = raw.List{}
		}
	}
}

// Receiver returns a user's emit or hook as an engine calls it, or nil if that is nil.
// T is a window.Result or a window.Event.
func Receiver[T any](receive func(T)) func(raw.Pointer) {
	if receive == nil {
		return nil
	}
	return func(item raw.Pointer) { receive(*(*T)(item)) }
}
