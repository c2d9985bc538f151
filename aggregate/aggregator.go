package aggregate

// An Aggregator turns the values of a window into one result, in three steps.
//
// All state lives in the accumulator: one Aggregator serves many windows, and
// a pipeline calls it from several goroutines. An accumulator that holds
// pointers is never copied once in use, so it may hold a [strings.Builder].
//
// A sliding window or a session over a plain Aggregator keeps its events and
// replays them for each result. Implement [Mergeable] to have it keep partial results.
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

// A Mergeable is an [Aggregator] whose accumulators combine, which makes the
// cost of an event independent of the window's size.
type Mergeable[In, Acc, Out any] interface {
	Aggregator[In, Acc, Out]
	// Merge folds later, whose values came after those of acc, into acc. It is
	// associative, and neither changes nor keeps later. Either may be empty.
	Merge(acc, later *Acc)
}
