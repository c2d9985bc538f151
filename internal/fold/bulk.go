package fold

// Bulk takes the steps of a count window over many panes in one call. Only
// Suffix may be called on accumulators that hold pointers.
type Bulk[In, Acc, Out any] interface {
	// Panes sets dst[i*step] to the fold of values[i*stride:][:width], up to the end of dst.
	Panes(dst []Acc, step int, values []In, width, stride int)
	// Slide merges each pane into running, sets dst[i] to old[i] merged with that,
	// and then stores the pane in ring[i]. All are as long as panes, and old is
	// ring or starts one after it.
	Slide(dst, old, ring, panes []Acc, running *Acc)
	// Fold merges each pane into acc. There is at least one, and none is empty.
	Fold(acc *Acc, panes []Acc)
	// Suffix merges into each accumulator all those after it.
	Suffix(accs []Acc)
	// Results sets dst[i] to the result of accs[i*step].
	Results(dst []Out, accs []Acc, step int)
}

// A Stepper slides a window of pointer-free accumulators by one value, in one call.
type Stepper[In, Acc, Out any] interface {
	// Step merges the value into each of folds, sets out to the result of old merged
	// with the first of those, and then sets slot, which may be old, to the value alone.
	Step(out *Out, old, slot *Acc, folds []Acc, value In)
}

// stepwise is the Bulk of an aggregator that has none. It works in passes, since
// a copy has to wait for the stores of a call that has just returned.
type stepwise[In, Acc, Out any] struct{ ops *Ops[In, Acc, Out] }

func (s stepwise[In, Acc, Out]) Panes(dst []Acc, step int, values []In, width, stride int) {
	agg := s.ops.Aggregator
	for i, at := 0, 0; i < len(dst); i, at = i+step, at+stride {
		dst[i] = s.ops.empty
		agg.Add(&dst[i], values[at:at+width:at+width])
	}
}

func (s stepwise[In, Acc, Out]) Slide(dst, old, ring, panes []Acc, running *Acc) {
	merger := s.ops.Merger
	copy(dst, old)
	copy(ring, panes)
	for i := range panes {
		merger.Merge(running, &panes[i])
		merger.Merge(&dst[i], running)
	}
}

func (s stepwise[In, Acc, Out]) Fold(acc *Acc, panes []Acc) {
	merger := s.ops.Merger
	for i := range panes {
		merger.Merge(acc, &panes[i])
	}
}

func (s stepwise[In, Acc, Out]) Suffix(accs []Acc) {
	merger := s.ops.Merger
	for i := len(accs) - 2; i >= 0; i-- {
		merger.Merge(&accs[i], &accs[i+1])
	}
}

func (s stepwise[In, Acc, Out]) Results(dst []Out, accs []Acc, step int) {
	agg := s.ops.Aggregator
	for i := range dst {
		dst[i] = agg.Result(&accs[i*step])
	}
}
