package batch

import (
	"context"
	"sync"

	"golang.org/x/sys/cpu"

	"github.com/sash/sash/internal/raw"
	"github.com/sash/sash/window"
)

// maxResults is the most results that the sink gets in one call.
const maxResults = 1024

// resultBuffer is the results that a shard's engine has emitted and that the shard
// has yet to deliver. Only that shard uses it.
type resultBuffer interface {
	len() int
	// setPartialBefore sets Partial on the results whose windows start before t.
	setPartialBefore(t window.Time)
	// callSink lends the results to the sink, and returns its error.
	callSink(ctx context.Context) error
	// keepUndelivered saves a copy of the results for the [SinkError].
	keepUndelivered()
	// reset empties the buffer, and lets go of whatever the results point to.
	reset()
}

// output is where the results of all shards end up: in the sink or, once that has
// failed, in a list for Close to hand back.
type output[K comparable, Out any] struct {
	sink Sink[K, Out]

	mu          sync.Mutex // guards undelivered
	undelivered []window.Result[K, Out]
}

// sinkError returns the [SinkError] for a sink that has failed with err.
func (o *output[K, Out]) sinkError(err error) error {
	o.mu.Lock()
	defer o.mu.Unlock()
	// After a halt a shard may still append, so the caller gets no spare capacity.
	n := len(o.undelivered)
	return &SinkError[K, Out]{Err: err, Undelivered: o.undelivered[:n:n]}
}

// typedResults is the resultBuffer for one type of key and result.
type typedResults[K comparable, Out any] struct {
	_       cpu.CacheLinePad        // each result writes the length, and the next object may be another shard's
	results []window.Result[K, Out] // its capacity is maxResults, and it is delivered when full
	output  *output[K, Out]
	_       cpu.CacheLinePad
}

func newTypedResults[K comparable, Out any](out *output[K, Out]) *typedResults[K, Out] {
	return &typedResults[K, Out]{results: make([]window.Result[K, Out], 0, maxResults), output: out}
}

// emitter returns the function that the engine of s calls with each result. It copies
// field by field, because a copy of the whole Result would stall on the stores that
// have just made it.
func (t *typedResults[K, Out]) emitter(s *shard) func(raw.Pointer) {
	return func(result raw.Pointer) {
		t.results = t.results[:len(t.results)+1]
		to, r := &t.results[len(t.results)-1], (*window.Result[K, Out])(result)
		to.Key, to.Start, to.End, to.Value, to.Partial = r.Key, r.Start, r.End, r.Value, r.Partial
		if len(t.results) == maxResults {
			s.deliver()
		}
	}
}

func (t *typedResults[K, Out]) len() int { return len(t.results) }

func (t *typedResults[K, Out]) setPartialBefore(start window.Time) {
	results := t.results
	for i := range results {
		if results[i].Start < start {
			results[i].Partial = true
		}
	}
}

func (t *typedResults[K, Out]) callSink(ctx context.Context) error {
	return t.output.sink(ctx, t.results)
}

func (t *typedResults[K, Out]) keepUndelivered() {
	t.output.mu.Lock()
	defer t.output.mu.Unlock()
	t.output.undelivered = append(t.output.undelivered, t.results...)
}

func (t *typedResults[K, Out]) reset() {
	clear(t.results)
	t.results = t.results[:0]
}
