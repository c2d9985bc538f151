package aggregate

// An Aggregator turns the values of a window into one result, in three steps.
//
// All state lives in the accumulator: one Aggregator serves many windows, and
// a pipeline calls it from several goroutines. An accumulator that holds
// pointers is never copied once in use, so it may hold a [strings.Builder],
// unless the aggregator is a [FixedSizer] and allows that.
//
// A sliding window or a session over a plain Aggregator keeps its events and
// replays them for each result. Implement [Mergeable] to have it keep accumulators.
// [Retractable] and [FixedSizer] make those cheaper still, and a String method names
// the aggregator in snapshots. Windows look for no other method.
type Aggregator[In, Acc, Out any] interface {
	// Init makes acc empty. It gets zero and used accumulators alike, should
	// keep their capacity, and must drop the pointers of earlier values.
	Init(acc *Acc)
	// Add folds values into acc, in order. It must not keep or change the slice.
	Add(acc *Acc, values []In)
	// Result returns the answer for the values added so far, of which there is
	// at least one. The answer belongs to the caller, so it must share no
	// memory with acc, and acc must stay fit for further use.
	Result(acc *Acc) Out
}

// A Mergeable is an [Aggregator] whose accumulators combine, so that a
// sliding window need not go over its events again for each result.
type Mergeable[In, Acc, Out any] interface {
	Aggregator[In, Acc, Out]
	// Merge folds later, whose values came after those of acc, into acc. It is
	// associative, and neither changes nor keeps later. Either may be empty.
	Merge(acc, later *Acc)
}

// A Retractable is a [Mergeable] from which values can be taken out again, exactly. A
// sliding window then keeps one running accumulator, and a result costs one call of
// Result, however many panes the window has.
//
// It suits accumulators that count, such as sets and histograms. It does not suit sums
// of floats, where a value would leave its rounding behind, or any result that depends
// on the order of the values.
type Retractable[In, Acc, Out any] interface {
	Mergeable[In, Acc, Out]
	// Retract takes the values of part out of acc, which holds them all. They need not
	// be its oldest. It neither changes nor keeps part. Either may be or become empty.
	Retract(acc, part *Acc)
}

// A FixedSizer is an [Aggregator] that can say that its accumulator does not grow,
// although it holds pointers. One that keeps a single string or struct is an example.
//
// A sliding window takes any other accumulator with pointers for one that may grow as
// large as its values. To keep its memory linear it then merges about eight of them for
// each eightfold of panes, where an accumulator of a fixed size takes three or four
// merges in all. An accumulator without pointers needs no such method.
type FixedSizer interface {
	// FixedSize reports whether an accumulator is a plain value: no method changes the
	// memory that it points to, so assignment makes an independent copy. If so, windows
	// do copy it. The answer must not change.
	FixedSize() bool
}
