package aggregate

import (
	"errors"
	"fmt"

	"github.com/sash/sash/internal/fold"
	"github.com/sash/sash/internal/raw"
)

// Field applies agg to what get takes from each value, such as a struct's field.
// It has Merge if agg does, and windows slide over it as they would over agg. A
// window may call get on a value more than once, so the answer must not change.
func Field[In, Part, Acc, Out any](get func(In) Part, agg Aggregator[Part, Acc, Out]) Aggregator[In, Acc, Out] {
	if get == nil {
		return newBuiltin[In, Acc, Out](fold.Aggregator{}, errors.New("aggregate.Field: get is nil"))
	}
	inner, err := fold.Of[Part, Acc, Out](agg)
	return newMaybeMergeable[In, Acc, Out](field(inner, err, projection[In, Part, Out](get)))
}

// projection returns get as the engines call it.
//
//go:noinline
func projection[In, Part, Out any](get func(In) Part) fold.Projection {
	convert := func(dst, src raw.Slice) {
		parts := raw.Values[Part](dst)
		for i, value := range raw.Values[In](src) {
			parts[i] = get(value)
		}
	}
	wrapAdder := func(adder raw.Pointer) raw.Pointer {
		inner := *(*func(*fold.Cursor, Part) (Out, bool))(adder)
		add := func(c *fold.Cursor, value In) (Out, bool) {
			if c.At == c.End {
				return fold.Refill[In, Out](c, value)
			}
			return inner(c, get(value))
		}
		return raw.Pointer(&add)
	}
	return fold.Projection{In: raw.TypeFor[In](), Convert: convert, WrapAdder: wrapAdder}
}

// field is the part of Field that has no type parameter.
func field(inner fold.Aggregator, err error, by fold.Projection) (fold.Aggregator, error) {
	if err != nil {
		return fold.Aggregator{}, fmt.Errorf("aggregate.Field: %w", err)
	}
	newOps := func() *fold.Ops { return fold.Project(inner.NewOps(), by) }
	return fold.Aggregator{Name: "field(" + inner.Name + ")", NewOps: newOps}, nil
}
