package engine

import "github.com/sash/sash/internal/raw"

// whole returns the slot of a session, with all the session's values in it.
func (k *sessions) whole(session raw.Pointer) raw.Pointer {
	if s := k.span.Of(session); s.earlier != 0 {
		k.pieces.mergeInto(session, s.earlier)
		s.earlier = 0
	}
	return session
}

// fire emits a session of a row's key, and releases its slot.
func (k *sessions) fire(row, session raw.Pointer, partial bool) {
	s := k.span.Of(session)
	k.e.emitSlot(k.accs, k.whole(session), row, s.start, s.end, partial)
	k.accs.Release(session)
}

// first returns a key's first session.
func (k *sessions) first(row raw.Pointer) raw.Pointer { return k.sessionAfter(row, minTime) }

// fireOlder emits the sessions of a key's timeline that end by the watermark.
func (k *sessions) fireOlder(row raw.Pointer, watermark int64, partial bool) {
	for older := &k.span.Of(row).older; *older != 0; {
		first := k.trees.First(*older)
		if k.span.Of(first.Value).end > watermark {
			return
		}
		k.fire(row, first.Value, partial)
		k.trees.Remove(older, first.Time)
	}
}

// fireUntil emits a key's sessions that end by the watermark, and then sets its timer
// or forgets it.
func (k *sessions) fireUntil(id uint32, row raw.Pointer, watermark int64, partial bool) {
	k.fireOlder(row, watermark, partial)
	if k.span.Of(row).end > watermark {
		k.setTimer(id, row)
		return
	}
	k.fire(row, row, partial)
	k.e.remove(id)
}

func (k *sessions) setTimer(id uint32, row raw.Pointer) { k.schedule(id, k.span.Of(k.first(row)).end) }

func (k *sessions) fireNext() (more bool) {
	id, at, ok := k.nextTimer()
	if ok {
		k.fireUntil(id, k.e.keys.At(id), at, k.e.closing)
	}
	return ok
}

func (k *sessions) current(result, row raw.Pointer) (start, end int64, ok bool) {
	session := k.first(row)
	k.accs.Result(result, k.whole(session))
	return k.span.Of(session).start, k.span.Of(session).end, true
}

func (k *sessions) delete(row raw.Pointer) { k.fireUntil(k.e.keys.ID(row), row, maxTime, true) }
