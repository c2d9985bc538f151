package window

import (
	"fmt"

	"github.com/sash/sash/aggregate"
	"github.com/sash/sash/internal/fold"
	"github.com/sash/sash/internal/pane"
	"github.com/sash/sash/internal/snapshot"
)

// Count is a tumbling or sliding count window over one stream. It belongs to
// one goroutine, and its ring is allocated when it is made.
//
// With a mergeable aggregator an event costs O(1), and no Add does work in
// proportion to the window.
type Count[In, Out any] struct {
	tip    pane.Tip
	add    func(*pane.Tip, In) (Out, bool) // the cheapest call that hides the accumulator's type
	stream countStream[In, Out]
}

// countStream is the rest of a Count that depends on the accumulator's type.
type countStream[In, Out any] interface {
	run(dst []Out, values []In) []Out
	current() (Out, bool)
	flush() (Out, bool)
	appendSnapshot(dst []byte) ([]byte, error)
	restore(data []byte) error
}

// NewCount returns an empty window. It refuses a ring of over 4 GiB, or 1 GiB
// on a 32-bit platform.
func NewCount[In, Acc, Out any](spec Spec, agg aggregate.Aggregator[In, Acc, Out]) (*Count[In, Out], error) {
	if err := spec.Validate(); err != nil {
		return nil, err
	}
	if spec.kind != KindCount {
		return nil, fmt.Errorf("window: spec %q goes by time, not by count: use NewDuration", spec)
	}
	if err := fold.Check[In, Acc, Out](agg); err != nil {
		return nil, fmt.Errorf("window: %w", err)
	}
	name := fold.Name[In, Acc, Out](agg)
	if lane := pane.LaneOf[In, Acc, Out](agg, spec.shape()); lane != nil {
		return newCount[In, uint64](spec, name, lane)
	}
	return newCount(spec, name, pane.New(spec.shape(), fold.New[In, Acc, Out](agg)))
}

func newCount[In, Acc, Out any](spec Spec, aggregator string, counter pane.Counter[In, Acc, Out]) (*Count[In, Out], error) {
	if err := counter.Reserve(); err != nil {
		return nil, fmt.Errorf("window: spec %q: %w", spec, err)
	}
	s := &oneKey[In, Acc, Out]{spec: spec, aggregator: aggregator, counter: counter}
	counter.Start(&s.cell)
	c := &Count[In, Out]{add: s.add, stream: s}
	if adder, ok := counter.(pane.Adder[In, Acc, Out]); ok {
		c.add, s.adder, s.tip = adder.Adder(&s.cell), adder, &c.tip
	}
	return c, nil
}

// Add adds a value. If that completes a window, it returns the result and true.
func (c *Count[In, Out]) Add(value In) (result Out, fired bool) { return c.add(&c.tip, value) }

// AddBatch adds values in order, and appends to dst the result of each window
// that they complete. The two slices must not overlap, and neither is kept.
func (c *Count[In, Out]) AddBatch(dst []Out, values []In) []Out { return c.stream.run(dst, values) }

// Current returns the result of the next window due, as far as it has filled,
// or false if it holds no event.
func (c *Count[In, Out]) Current() (result Out, ok bool) { return c.stream.current() }

// Close ends the stream. If any event came since the last result, it returns
// that partial window as Current would. The Count is then as new.
func (c *Count[In, Out]) Close() (partial Out, ok bool) { return c.stream.flush() }

// AppendSnapshot appends the window's state to dst, as [Keyed.AppendSnapshot] does.
func (c *Count[In, Out]) AppendSnapshot(dst []byte) ([]byte, error) {
	return c.stream.appendSnapshot(dst)
}

// Restore loads a snapshot into a window that has had no event. On an error the
// window stays empty.
func (c *Count[In, Out]) Restore(snapshot []byte) error { return c.stream.restore(snapshot) }

type oneKey[In, Acc, Out any] struct {
	cell       pane.Cell[Acc]
	counter    pane.Counter[In, Acc, Out]
	adder      pane.Adder[In, Acc, Out] // nil unless the counter is one
	tip        *pane.Tip
	spec       Spec
	aggregator string
	in         [1]In // Add's value and result are staged here, since locals would escape
	out        [1]Out
}

// settled returns the cell, with what the tip held of its state.
func (s *oneKey[In, Acc, Out]) settled() *pane.Cell[Acc] {
	if s.adder != nil {
		s.adder.Settle(&s.cell, s.tip)
	}
	return &s.cell
}

func (s *oneKey[In, Acc, Out]) add(_ *pane.Tip, value In) (Out, bool) {
	s.in[0] = value
	fired := len(s.counter.Run(s.out[:0], &s.cell, s.in[:])) > 0
	out := s.out[0]
	s.in, s.out = [1]In{}, [1]Out{}
	return out, fired
}

func (s *oneKey[In, Acc, Out]) run(dst []Out, values []In) []Out {
	return s.counter.Run(dst, s.settled(), values)
}

func (s *oneKey[In, Acc, Out]) current() (Out, bool) {
	r, ok := nextWindow(s.spec, struct{}{}, s.counter, s.settled())
	return r.Value, ok
}

func (s *oneKey[In, Acc, Out]) flush() (partial Out, ok bool) {
	if s.spec.unfired(s.settled().Seen()) {
		partial, ok = s.current()
	}
	s.restart()
	return partial, ok
}

func (s *oneKey[In, Acc, Out]) restart() {
	s.counter.Free(&s.cell)
	s.counter.Start(&s.cell)
}

var countFormat = snapshot.Format{Kind: "cont", Version: 1}

func (s *oneKey[In, Acc, Out]) appendSnapshot(dst []byte) ([]byte, error) {
	layout, err := s.counter.Layout()
	if err == nil {
		w := countFormat.Begin(dst)
		identity{s.spec.String(), s.aggregator, "", layout}.write(w)
		s.counter.Save(w, s.settled())
		dst, err = w.Seal()
	}
	return dst, prefixed(err)
}

func (s *oneKey[In, Acc, Out]) restore(data []byte) error {
	if s.settled().Seen() > 0 {
		return errUsed
	}
	layout, err := s.counter.Layout()
	if err != nil {
		return prefixed(err)
	}
	r, err := countFormat.OpenWhole(data)
	if err != nil {
		return prefixed(err)
	}
	identity{s.spec.String(), s.aggregator, "", layout}.expect(r)
	s.counter.Free(&s.cell)
	if s.counter.Load(r, &s.cell); r.Done() != nil {
		s.restart()
	}
	return prefixed(r.Err())
}
