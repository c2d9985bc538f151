package engine

import (
	"github.com/sash/sash/internal/raw"
	"github.com/sash/sash/internal/timeline"
)

// sessions is the kind for session windows. A session is a slot, followed by its span.
//
//  1. A key's sessions neither overlap nor touch.
//  2. Its newest is in its row. The others are in a timeline, each under the time of
//     one of its events.
//  3. Its timer is at or before the end of its first session.
type sessions struct {
	byDeadline
	targets
	gap     int64
	session *raw.Type
	span    raw.Field[span]
	trees   *timeline.Store
	pieces  pieces
}

type span struct {
	start, end int64
	older      timeline.Tree // in a row, the key's other sessions
	earlier    pieceList     // values of the session that come before those of its slot
}

// takes reports whether a session is still open at a watermark, and has room for an
// event at t without reaching back.
func (s *span) takes(t, watermark int64) bool { return s.start <= t && t <= s.end && watermark < s.end }

func newSessions(e *Engine) *sessions {
	gap, _ := e.config.Spec.Duration()
	accs := e.mergeableStore(e.ops)
	session, offsets := raw.Struct(accs.Slot, raw.TypeFor[span]())
	return &sessions{
		byDeadline: byDeadline{e}, targets: targets{accs: accs}, gap: int64(gap),
		session: session, span: raw.Field[span](offsets[1]),
		trees: timeline.NewStore(session, nil, e.group), pieces: newPieces(accs, e.group),
	}
}

func (k *sessions) stateType() *raw.Type     { return k.session }
func (k *sessions) relocate(row raw.Pointer) { k.trees.Relocate(&k.span.Of(row).older) }
func (*sessions) close()                     {}

func (k *sessions) addOne(row, key raw.Pointer, t int64, value raw.Pointer) {
	if row != nil && k.span.Of(row).takes(t, minTime) {
		k.span.Of(row).end = max(k.span.Of(row).end, t+k.gap)
		k.accs.Add(row, k.e.ops.In.One(value))
		return
	}
	batch := k.e.batchOfOne(t, value)
	if _, session := k.place(row, key, batch, 0); session != nil {
		k.accs.Add(session, batch.values)
	}
}

func (k *sessions) addRun(row, key raw.Pointer, batch *events) {
	for i, j := 0, 0; i < batch.len(); i = j {
		var session raw.Pointer
		row, session = k.place(row, key, batch, i)
		j = i + 1
		if session == nil {
			continue
		}
		if session == row {
			j = k.extendByRun(k.span.Of(row), batch, j)
		}
		k.accs.Add(session, batch.values.Cut(i, j))
	}
}

// extendByRun stretches a session over the events from i on while it takes them, and
// returns the index of the next.
func (k *sessions) extendByRun(session *span, batch *events, i int) int {
	s, gap := span{start: session.start, end: session.end}, k.gap // a copy stays in registers
	for ; i < batch.len() && s.takes(batch.time(i), batch.watermark(i)); i++ {
		s.end = max(s.end, batch.time(i)+gap)
	}
	session.end = s.end
	return i
}

func (k *sessions) addMixed(batch *events) {
	rows := k.findAll(k.e, batch)
	for i := k.extendEach(rows, batch, 0); i < len(rows); i = k.extendEach(rows, batch, i+1) {
		row, key := rows[i], batch.keys.At(i)
		if row == nil {
			row = k.e.keys.FindAgain(key, i)
		}
		_, session := k.place(row, key, batch, i)
		k.set(i, session)
	}
	k.finish()
}

// extendEach is extendByRun for the newest sessions of many keys. It makes no call, so
// its loop keeps to registers.
//
//go:noinline
func (k *sessions) extendEach(rows []raw.Pointer, batch *events, i int) int {
	field, gap := k.span, k.gap
	for ; i < len(rows) && rows[i] != nil; i++ {
		s, t := field.Of(rows[i]), batch.time(i)
		if !s.takes(t, batch.watermark(i)) {
			break
		}
		s.end = max(s.end, t+gap)
	}
	return i
}

// place returns the key's row, and the session for event i. The session is nil if the
// event is turned away.
func (k *sessions) place(row, key raw.Pointer, batch *events, i int) (_, session raw.Pointer) {
	t, watermark := batch.time(i), max(k.e.watermark, batch.watermark(i))
	if row != nil {
		session = k.joinOpen(row, i, t, watermark)
		if session != nil {
			return row, session
		}
	}
	if t+k.gap <= watermark {
		k.e.turnAway(&k.e.late, key, batch, i, i+1)
		return row, nil
	}
	if row != nil {
		return row, k.startSession(row, t, watermark)
	}
	row, id := k.e.admit(key)
	if row == nil {
		k.e.turnAway(&k.e.overCap, key, batch, i, i+1)
		return nil, nil
	}
	k.schedule(id, t+k.gap)
	return row, k.begin(row, t, t+k.gap)
}

// joinOpen stretches the open sessions that event i touches over it, and returns the
// one that they become, or nil if there is none.
func (k *sessions) joinOpen(row raw.Pointer, i int, t, watermark int64) (session raw.Pointer) {
	newest := k.span.Of(row)
	if newest.takes(t, watermark) {
		newest.end = max(newest.end, t+k.gap)
		return row
	}
	k.addBefore(i)
	k.fireOlder(row, watermark, false)
	if t > newest.start || newest.end <= watermark {
		return nil
	}
	// Each session is at least a gap long, so only the two around t can touch the event.
	before, after := k.trees.AtOrBefore(newest.older, t), k.sessionAfter(row, t)
	touchesBefore := before.Value != nil && k.span.Of(before.Value).end >= t
	touchesAfter := k.span.Of(after).start <= t+k.gap
	switch {
	case touchesBefore && touchesAfter:
		k.bridge(before.Value, after)
		k.trees.Remove(&newest.older, before.Time)
		return k.sessionAfter(row, t) // the removal may have moved it
	case touchesBefore:
		k.span.Of(before.Value).end = max(k.span.Of(before.Value).end, t+k.gap)
		return before.Value
	case touchesAfter:
		s := k.span.Of(after)
		s.start, s.end = min(s.start, t), max(s.end, t+k.gap)
		return after
	}
	return nil
}

// sessionAfter returns the first session that is listed after t, or else the newest.
func (k *sessions) sessionAfter(row raw.Pointer, t int64) raw.Pointer {
	if after := k.trees.After(k.span.Of(row).older, t); after.Value != nil {
		return after.Value
	}
	return row
}

// bridge makes the later of two sessions one with both, and leaves the earlier empty.
func (k *sessions) bridge(earlier, later raw.Pointer) {
	from, to := k.span.Of(earlier), k.span.Of(later)
	to.start = from.start
	// Merge costs as much as the later side holds. If that is the large one, as when a
	// stream is bridged from its end to its start, the merge is put off until it fires.
	if to.earlier != 0 || k.accs.Values(later) > 2*k.accs.Values(earlier) {
		to.earlier = k.pieces.join(k.pieces.append(from.earlier, earlier), to.earlier)
		return
	}
	k.accs.Merge(earlier, later)
	k.accs.Reset(later)
	k.accs.Move(later, earlier)
	to.earlier = from.earlier
}

// startSession returns a new session for an event at t, which touches no open one.
func (k *sessions) startSession(row raw.Pointer, t, watermark int64) raw.Pointer {
	newest := k.span.Of(row)
	switch {
	case newest.end <= watermark:
		k.fire(row, row, false)
	case t < newest.start:
		if t < k.trees.First(newest.older).Time {
			k.schedule(k.e.keys.ID(row), t+k.gap)
		}
		session, _ := k.trees.Open(&newest.older, t)
		return k.begin(session, t, t+k.gap)
	default:
		k.retire(row)
	}
	return k.begin(row, t, t+k.gap)
}

// retire moves the session of a row to its timeline.
func (k *sessions) retire(row raw.Pointer) {
	newest := k.span.Of(row)
	session, _ := k.trees.Open(&newest.older, newest.start)
	*k.span.Of(session) = span{start: newest.start, end: newest.end, earlier: newest.earlier}
	k.accs.Move(session, row)
}

// begin makes a session that holds nothing an empty one with the given bounds.
func (k *sessions) begin(session raw.Pointer, start, end int64) raw.Pointer {
	s := k.span.Of(session)
	s.start, s.end, s.earlier = start, end, 0
	k.accs.Init(session)
	return session
}
