package window

import (
	"fmt"
	"slices"

	"github.com/sash/sash/aggregate"
	"github.com/sash/sash/internal/engine"
	"github.com/sash/sash/internal/fold"
	"github.com/sash/sash/internal/raw"
)

// Count is a tumbling or sliding count window over one stream. It belongs to
// one goroutine and must not be copied. Its ring is allocated when it is made.
//
// With a mergeable aggregator whose accumulator has a fixed size, an event costs
// O(1), and no Add does work in proportion to the window.
type Count[In, Out any] struct {
	// cursor is all that most calls of Add touch. It stands here, since each pointer
	// on the way to it would cost a third of such a call.
	cursor fold.Cursor
	add    func(*fold.Cursor, In) (Out, bool)
	engine *engine.Single
}

// NewCount returns an empty window. It refuses a ring of over 4 GiB, or 1 GiB
// on a 32-bit platform.
//
//go:noinline
func NewCount[In, Acc, Out any](spec Spec, agg aggregate.Aggregator[In, Acc, Out]) (*Count[In, Out], error) {
	c := new(Count[In, Out])
	aggregator, err := fold.Of[In, Acc, Out](agg)
	single, err := newSingle(spec, aggregator, err, &c.cursor)
	if err != nil {
		return nil, err
	}
	c.engine = single
	var staged, zero In // the aggregator gets its address, which would move an argument to the heap
	c.add = func(_ *fold.Cursor, value In) (result Out, fired bool) {
		staged = value
		fired = single.Add(raw.Borrow(raw.Pointer(&result)), raw.Pointer(&staged))
		staged = zero
		return result, fired
	}
	if adder := single.Adder(); adder != nil {
		refill := func(value In) (result Out, fired bool) {
			staged = value
			fired = single.Refill(raw.Borrow(raw.Pointer(&result)), raw.Pointer(&staged))
			staged = zero
			return result, fired
		}
		c.cursor.Refill = raw.Pointer(&refill)
		c.add = *(*func(*fold.Cursor, In) (Out, bool))(adder)
	}
	return c, nil
}

// newSingle checks the arguments of NewCount, and returns its engine.
func newSingle(spec Spec, agg fold.Aggregator, aggErr error, cursor *fold.Cursor) (*engine.Single, error) {
	if err := spec.Validate(); err != nil {
		return nil, err
	}
	if spec.kind != KindCount {
		return nil, fmt.Errorf("window: spec %q goes by time, not by count: use NewDuration", spec)
	}
	if aggErr != nil {
		return nil, fmt.Errorf("window: %w", aggErr)
	}
	return engine.NewSingle(spec, agg, cursor)
}

// Add adds a value. If that completes a window, it returns the result and true.
func (c *Count[In, Out]) Add(value In) (result Out, fired bool) { return c.add(&c.cursor, value) }

// AddBatch adds values in order, and appends to dst the result of each window
// that they complete. The two slices must not overlap, and neither is kept.
func (c *Count[In, Out]) AddBatch(dst []Out, values []In) []Out {
	held, fired := len(dst), c.engine.Firings(len(values))
	dst = slices.Grow(dst, fired)[:held+fired]
	c.engine.AddBatch(raw.SliceOf(dst[held:]), raw.SliceOf(values))
	return dst
}

// Current returns the result of the next window due, as far as it has filled,
// or false if it holds no event.
func (c *Count[In, Out]) Current() (result Out, ok bool) {
	ok = c.engine.Current(raw.Borrow(raw.Pointer(&result)))
	return result, ok
}

// Close ends the stream. If any event came since the last result, it returns
// that partial window as Current would. The Count is then as new.
func (c *Count[In, Out]) Close() (partial Out, ok bool) {
	ok = c.engine.Close(raw.Borrow(raw.Pointer(&partial)))
	return partial, ok
}

// AppendSnapshot appends the window's state to dst, as [Keyed.AppendSnapshot] does.
func (c *Count[In, Out]) AppendSnapshot(dst []byte) ([]byte, error) {
	return c.engine.AppendSnapshot(dst)
}

// Restore loads a snapshot into a window that has had no event. On an error the
// window stays empty.
func (c *Count[In, Out]) Restore(snapshot []byte) error { return c.engine.Restore(snapshot) }
