package window

import (
	"github.com/sash/sash/internal/keytable"
	"github.com/sash/sash/internal/snapshot"
	"github.com/sash/sash/internal/timeline"
)

// restored returns a new entry for a stored key, or nil once r has failed.
func (s *keyStore[K, S, In, Out]) restored(r *snapshot.Reader, key K) *keytable.Entry[K, S] {
	if s.table.Find(key) != nil {
		r.Damaged("key %#v stands twice", key)
	}
	if r.Err() != nil {
		return nil
	}
	return s.table.Insert(key)
}

func (e *timeEngine[K, S, In, Acc, Out]) layout() (string, error) {
	return snapshot.Prepare(&e.codec, "accumulator")
}

func (e *timeEngine[K, S, In, Acc, Out]) readAcc(r *snapshot.Reader, acc *Acc) {
	e.ops.Reset(acc)
	e.codec.Read(r, acc)
}

// A duration window's key is the number of its older panes, then each pane's
// start and accumulator, oldest first.
func (e *durationEngine[K, In, Acc, Out]) save(w *snapshot.Writer, keys *snapshot.Codec[K]) {
	var older int
	count := func(int64, *Acc) { older++ }
	write := func(start int64, pane *Acc) {
		w.Fixed(start)
		e.codec.Write(w, pane)
	}
	for entry := range e.table.All() {
		if entry.Word == 0 {
			continue
		}
		keys.Write(w, &entry.Key)
		older = int(entry.Word&filled) - 1
		e.older.Each(entry.Word>>1, count)
		w.Len(older)
		if e.older.Each(entry.Word>>1, write); entry.Word&filled != 0 {
			write(int64(entry.Value.start), &entry.Value.acc)
		}
	}
}

func (e *durationEngine[K, In, Acc, Out]) load(r *snapshot.Reader, key K, watermark Time) {
	entry, open := e.restored(r, key), e.spec.tickAt(watermark)+1
	least := MinTime.Add(-e.spec.slide)
	for older := r.Len(); older >= 0 && r.Err() == nil; older-- {
		start := readTime(r, least, MaxTime)
		if e.locate(max(start, MinTime)); e.pane.start != start || e.pane.last < open {
			r.Damaged("no open pane starts at %d", start)
		}
		if r.Err() != nil {
			return
		}
		if least = start + 1; entry.Word == 0 {
			e.schedule(entry.ID(), max(e.pane.first, open))
		}
		e.codec.Read(r, e.begin(entry))
	}
}

// A session window's key is the number of its older sessions, then each
// session's start, end and accumulator, oldest first.
func (e *sessionEngine[K, In, Acc, Out]) save(w *snapshot.Writer, keys *snapshot.Codec[K]) {
	write := func(s *session[Acc]) {
		w.Fixed(int64(s.start))
		w.Fixed(int64(s.end))
		e.codec.Write(w, &s.acc)
	}
	var older []*timeline.Node[session[Acc]]
	for entry := range e.table.All() {
		keys.Write(w, &entry.Key)
		older = e.older.AppendNodes(older[:0], entry.Word)
		w.Len(len(older))
		for _, n := range older {
			write(&n.Value)
		}
		write(&entry.Value)
	}
}

func (e *sessionEngine[K, In, Acc, Out]) load(r *snapshot.Reader, key K, _ Time) {
	entry, least := e.restored(r, key), MinTime
	for older := r.Len(); older >= 0 && r.Err() == nil; older-- {
		start := readTime(r, least, MaxTime)
		end := readTime(r, start.Add(e.spec.span), MaxTime.Add(e.spec.span))
		if least == MinTime {
			e.schedule(entry.ID(), int64(end))
		}
		s := &entry.Value
		if least = end + 1; older > 0 {
			n, _ := e.older.Place(&entry.Word, int64(start))
			s = &n.Value
		}
		e.codec.Read(r, &e.begin(s, start, end).acc)
	}
}

// A count-or-duration window's key is its start, its events and its accumulator.
func (e *batchEngine[K, In, Acc, Out]) save(w *snapshot.Writer, keys *snapshot.Codec[K]) {
	for entry := range e.table.All() {
		keys.Write(w, &entry.Key)
		w.Fixed(int64(entry.Value.end.Add(-e.spec.span)))
		w.Uint(uint64(entry.Word))
		e.codec.Write(w, &entry.Value.acc)
	}
}

func (e *batchEngine[K, In, Acc, Out]) load(r *snapshot.Reader, key K, _ Time) {
	start, events := readTime(r, MinTime, MaxTime), r.Uint()
	if events == 0 || events >= uint64(e.spec.count) {
		r.Damaged("an open window holds %d events", events)
	}
	if entry := e.restored(r, key); entry != nil {
		entry.Word, entry.Value.end = uint32(events), start.Add(e.spec.span)
		e.readAcc(r, &entry.Value.acc)
		e.schedule(entry.ID(), int64(entry.Value.end))
	}
}

func (e *countEngine[K, In, Acc, Out]) layout() (string, error) {
	layout, err := e.counter.Layout()
	if e.options.IdleTimeout > 0 {
		layout += " with an idle timeout"
	}
	return layout, err
}

// A count window's key is what its Counter saves and, under an idle timeout,
// the time of its last event.
func (e *countEngine[K, In, Acc, Out]) save(w *snapshot.Writer, keys *snapshot.Codec[K]) {
	for entry := range e.table.All() {
		keys.Write(w, &entry.Key)
		e.counter.Save(w, &entry.Value)
		if e.options.IdleTimeout > 0 {
			w.Fixed(int64(e.deadlines.At(entry.ID()).Add(-e.options.IdleTimeout)))
		}
	}
}

func (e *countEngine[K, In, Acc, Out]) load(r *snapshot.Reader, key K, _ Time) {
	entry := e.restored(r, key)
	if entry == nil {
		return
	}
	if e.counter.Load(r, &entry.Value); e.options.IdleTimeout > 0 {
		deadline := readTime(r, MinTime, MaxTime).Add(e.options.IdleTimeout)
		e.deadlines.Reach(entry.ID())
		*e.deadlines.At(entry.ID()) = deadline
		e.schedule(entry.ID(), int64(deadline))
	}
}
