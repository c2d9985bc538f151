package aggregate

// Func builds an aggregator from plain functions: add folds one value into an
// accumulator, which starts as the zero Acc, and result reads it.
func Func[In, Acc, Out any](add func(acc *Acc, value In), result func(acc *Acc) Out) Aggregator[In, Acc, Out] {
	if add == nil || result == nil {
		return refuse[In, Acc, Out]("aggregate.Func: add or result is nil")
	}
	return &funcs[In, Acc, Out]{"func", add, result}
}

// MergeFunc is [Func] with a merge, which acts as [Mergeable]'s Merge does and
// must take the zero Acc as empty.
func MergeFunc[In, Acc, Out any](add func(acc *Acc, value In), merge func(acc, later *Acc), result func(acc *Acc) Out) Mergeable[In, Acc, Out] {
	if add == nil || merge == nil || result == nil {
		return refuse[In, Acc, Out]("aggregate.MergeFunc: add, merge or result is nil")
	}
	return &mergeFuncs[In, Acc, Out]{funcs[In, Acc, Out]{"merge func", add, result}, merge}
}

type funcs[In, Acc, Out any] struct {
	named
	add    func(*Acc, In)
	result func(*Acc) Out
}

func (*funcs[In, Acc, Out]) Init(acc *Acc) {
	var zero Acc
	*acc = zero
}

func (f *funcs[In, Acc, Out]) Add(acc *Acc, values []In) {
	for _, v := range values {
		f.add(acc, v)
	}
}

func (f *funcs[In, Acc, Out]) Scatter(accs []*Acc, values []In) {
	for i, acc := range accs {
		f.add(acc, values[i])
	}
}

func (f *funcs[In, Acc, Out]) Result(acc *Acc) Out { return f.result(acc) }

type mergeFuncs[In, Acc, Out any] struct {
	funcs[In, Acc, Out]
	merge func(acc, later *Acc)
}

func (f *mergeFuncs[In, Acc, Out]) Merge(acc, later *Acc) { f.merge(acc, later) }
