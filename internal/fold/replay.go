package fold

// Replay lends Merge to an aggregator that has none: its accumulator is the
// events themselves, which Result replays in order.
type Replay[In, Acc, Out any] struct {
	inner   *Ops[In, Acc, Out]
	scratch Acc
}

// NewReplay returns mergeable operations with the results of inner.
func NewReplay[In, Acc, Out any](inner *Ops[In, Acc, Out]) *Ops[In, []In, Out] {
	r := &Replay[In, Acc, Out]{inner: inner}
	inner.Init(&r.scratch)
	return New[In, []In, Out](r)
}

// Init implements Aggregator.
func (*Replay[In, Acc, Out]) Init(events *[]In) {
	clear(*events)
	*events = (*events)[:0]
}

// Add implements Aggregator.
func (*Replay[In, Acc, Out]) Add(events *[]In, values []In) { *events = append(*events, values...) }

// Merge implements Merger.
func (r *Replay[In, Acc, Out]) Merge(events, later *[]In) { r.Add(events, *later) }

// Result implements Aggregator.
func (r *Replay[In, Acc, Out]) Result(events *[]In) Out {
	r.inner.Add(&r.scratch, *events)
	out := r.inner.Result(&r.scratch)
	r.inner.Reset(&r.scratch)
	return out
}
