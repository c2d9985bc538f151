package aggregate

import (
	"slices"
	"sync"

	"github.com/sash/sash/internal/fold"
	"github.com/sash/sash/internal/pane"
)

// Field applies agg to what get takes from each value, such as a struct's field.
// It has Merge if agg does. A window may keep a value and call get on it again,
// so the answer must not change.
func Field[In, Part, Acc, Out any](get func(In) Part, agg Aggregator[Part, Acc, Out]) Aggregator[In, Acc, Out] {
	if get == nil {
		return refuse[In, Acc, Out]("aggregate.Field: get is nil")
	}
	if err := fold.Check[Part, Acc, Out](agg); err != nil {
		return refuse[In, Acc, Out]("aggregate.Field: %w", err)
	}
	f := &field[In, Part, Acc, Out]{get: get, agg: agg, ops: fold.Shared[Part, Acc, Out](agg), flat: fold.PointerFree[Part]()}
	f.spare = &sync.Pool{New: func() any { return new([stagedValues]Part) }}
	return f.withMerge()
}

// stagedValues is how many values a wrapper prepares for each call of what it wraps.
const stagedValues = 256

type field[In, Part, Acc, Out any] struct {
	get  func(In) Part
	agg  Aggregator[Part, Acc, Out]
	ops  *fold.Ops[Part, Acc, Out]
	flat bool // Part holds no pointer

	// Parts are staged in own by a fork, and otherwise in an array from spare.
	own   *[stagedValues]Part
	spare *sync.Pool
}

type mergingField[In, Part, Acc, Out any] struct{ field[In, Part, Acc, Out] }

func (f *mergingField[In, Part, Acc, Out]) Merge(acc, later *Acc)         { f.ops.Merge(acc, later) }
func (f *mergingField[In, Part, Acc, Out]) Gather(acc *Acc, later []*Acc) { f.ops.Gather(acc, later) }

func (f *field[In, Part, Acc, Out]) withMerge() Aggregator[In, Acc, Out] {
	if f.ops.Merger == nil {
		return f
	}
	return &mergingField[In, Part, Acc, Out]{*f}
}

func (f *field[In, Part, Acc, Out]) Fork() fold.Aggregator[In, Acc, Out] {
	twin := *f
	twin.ops, twin.own = fold.New[Part, Acc, Out](f.agg), new([stagedValues]Part)
	return twin.withMerge()
}

func (f *field[In, Part, Acc, Out]) Lane(shape pane.Shape) pane.Lane[In, Out] {
	if lane := pane.LaneOf[Part, Acc, Out](f.agg, shape); lane != nil && f.flat {
		return pane.Project(f.get, lane)
	}
	return nil
}

func (f *field[In, Part, Acc, Out]) String() string {
	return "field(" + fold.Name[Part, Acc, Out](f.agg) + ")"
}

func (f *field[In, Part, Acc, Out]) Traits() fold.Traits { return f.ops.Traits }
func (f *field[In, Part, Acc, Out]) Init(acc *Acc)       { f.ops.Init(acc) }
func (f *field[In, Part, Acc, Out]) Result(acc *Acc) Out { return f.ops.Result(acc) }

func (f *field[In, Part, Acc, Out]) WriteResult(out *Out, acc *Acc) { f.ops.WriteResult(out, acc) }

func (f *field[In, Part, Acc, Out]) Add(acc *Acc, values []In) {
	if len(values) == 1 && f.own != nil && f.flat {
		f.own[0] = f.get(values[0])
		f.ops.Add(acc, f.own[:1])
		return
	}
	f.project(values, func(parts []Part) { f.ops.Add(acc, parts) })
}

func (f *field[In, Part, Acc, Out]) Retract(acc *Acc, values []In) {
	f.project(values, func(parts []Part) { f.ops.Retract(acc, parts) })
}

func (f *field[In, Part, Acc, Out]) Scatter(accs []*Acc, values []In) {
	f.project(values[:len(accs)], func(parts []Part) {
		f.ops.Scatter(accs[:len(parts)], parts)
		accs = accs[len(parts):]
	})
}

// project lends use the parts of values, a run at a time.
func (f *field[In, Part, Acc, Out]) project(values []In, use func([]Part)) {
	stage, get := f.own, f.get
	if stage == nil {
		stage = f.spare.Get().(*[stagedValues]Part)
		defer f.spare.Put(stage)
	}
	for run := range slices.Chunk(values, stagedValues) {
		parts := stage[:len(run)]
		for i := range run {
			parts[i] = get(run[i])
		}
		if use(parts); !f.flat {
			clear(parts)
		}
	}
}
