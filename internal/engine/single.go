package engine

import (
	"fmt"

	"github.com/sash/sash/internal/count"
	"github.com/sash/sash/internal/fold"
	"github.com/sash/sash/internal/migrate"
	"github.com/sash/sash/internal/raw"
	"github.com/sash/sash/internal/slab"
	"github.com/sash/sash/internal/snapshot"
)

// Single is a count window over one stream, with no keys and no outbox. It is the
// engine of window.Count.
type Single struct {
	config  Config
	ops     *fold.Ops
	windows *count.Windows
	state   raw.Pointer
	cursor  *fold.Cursor // the front's, which has it nearest to hand

	// working is set while the state changes. A call that finds it set comes after a panic.
	working bool
}

// NewSingle returns an empty window, with its ring allocated. The spec is a valid one
// by count.
func NewSingle(spec Spec, aggregator fold.Aggregator, cursor *fold.Cursor) (*Single, error) {
	s := &Single{config: Config{Spec: spec, Aggregator: aggregator}, ops: aggregator.NewOps(), cursor: cursor}
	s.windows = count.New(count.NewShape(spec.Count()), s.ops, new(slab.Group))
	if err := s.windows.Reserve(); err != nil {
		return nil, fmt.Errorf("window: spec %q: %w", spec, err)
	}
	s.state = s.windows.State.New()
	s.windows.Init(s.state)
	return s, nil
}

// Adder returns the address of a function of [fold.Adders] that adds one value through
// the cursor, or nil if the aggregator has none.
func (s *Single) Adder() raw.Pointer { return s.windows.Adder() }

// begin starts a change of the state. Count.Add returns no error, so it panics if the last
// one never ended.
func (s *Single) begin() {
	if s.working {
		panic(errBroken)
	}
	s.working = true
}

// settled returns the state, with the values that have gone through the cursor.
func (s *Single) settled() raw.Pointer {
	if s.cursor.End > 0 {
		s.windows.TakeBack(s.state, s.cursor)
	}
	return s.state
}

// Add adds one value. If that completes a window, it sets result and returns true. The
// cursor must not be lent.
func (s *Single) Add(result, value raw.Pointer) (fired bool) {
	s.begin()
	fired = s.windows.AddOne(s.state, value) && s.windows.ClosePane(result, s.state) != 0
	s.working = false
	return fired
}

// Refill is Add for a window that has an Adder. It lends the cursor out anew.
func (s *Single) Refill(result, value raw.Pointer) (fired bool) {
	s.settled()
	fired = s.Add(result, value)
	s.windows.Lend(s.state, s.cursor)
	return fired
}

// Firings returns the number of windows that the next n values will complete.
func (s *Single) Firings(n int) int { return s.windows.Firings(s.settled(), n) }

// AddBatch adds values in order, and sets results, which is as long as Firings says.
func (s *Single) AddBatch(results, values raw.Slice) {
	s.begin()
	s.windows.Add(results, s.settled(), values)
	s.working = false
}

// Current sets result to that of the next window due, as far as it has filled. It
// returns false if that holds no event.
func (s *Single) Current(result raw.Pointer) bool {
	if s.working {
		return false
	}
	s.begin()
	start, end := s.windows.Current(result, s.settled())
	s.working = false
	return start < end
}

// Close is Current if any event came since the last result. The window is then as new.
func (s *Single) Close(result raw.Pointer) bool {
	if s.working {
		return false
	}
	ok := s.windows.HasUnfired(s.settled()) && s.Current(result)
	s.restart()
	return ok
}

func (s *Single) restart() {
	s.windows.Release(s.state)
	s.windows.Init(s.state)
	s.windows.ForgetLoad()
}

// The payload is the four texts of keyedFormat, of which the key's layout is empty, and
// then one state.
var singleFormat = snapshot.Format{Kind: "cont", Version: 2}

// AppendSnapshot appends the window's state to dst.
func (s *Single) AppendSnapshot(dst []byte) ([]byte, error) {
	if s.working {
		return dst, errBroken
	}
	form, err := s.windows.SavedForm()
	if err != nil {
		return dst, prefixed(err)
	}
	w := singleFormat.Begin(dst)
	writeIdentity(w, &s.config, "", form.Layout)
	s.windows.Saver(w, form)(s.settled())
	dst, err = w.Seal()
	return dst, prefixed(err)
}

// Restore loads a snapshot into a window that has had no event. On an error the window
// stays empty.
func (s *Single) Restore(data []byte) error {
	if s.working || s.windows.Seen(s.settled()) > 0 {
		return errUsed
	}
	r, err := singleFormat.OpenWhole(data)
	if err != nil {
		return prefixed(err)
	}
	layout := expectIdentity(r, &s.config, "")
	if load := countLoader(r, layout, s.windows, s.ops, migrate.Single); load != nil {
		load(s.state)
	} else {
		form, err := s.windows.SavedForm()
		r.Fail(err)
		r.Mismatch("state", layout, form.Layout)
	}
	if r.Done() != nil {
		s.restart()
	}
	return prefixed(r.Err())
}
