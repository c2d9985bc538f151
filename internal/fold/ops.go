// Package fold adapts an aggregator to what the window engines call.
package fold

import (
	"errors"
	"fmt"
	"reflect"
)

// Aggregator is aggregate.Aggregator, which this package cannot import.
type Aggregator[In, Acc, Out any] interface {
	Init(acc *Acc)
	Add(acc *Acc, values []In)
	Result(acc *Acc) Out
}

// Merger is the optional fourth step of an Aggregator.
type Merger[Acc any] interface {
	Merge(acc, later *Acc)
}

// A Scatterer adds values[i] to accs[i], in order, for a whole batch in one
// call. The same accumulator may stand in accs more than once.
type Scatterer[In, Acc any] interface {
	Scatter(accs []*Acc, values []In)
}

// A Gatherer merges each of later into acc, in order, in one call.
type Gatherer[Acc any] interface {
	Gather(acc *Acc, later []*Acc)
}

// A ResultWriter sets a result in place. Go copies a struct of over four words on
// its way out of each call, and each copy waits for the stores before it.
type ResultWriter[Acc, Out any] interface {
	WriteResult(out *Out, acc *Acc)
}

// A Forker returns a twin of itself for the use of one goroutine, which may
// therefore own scratch space. The twin has Merge if the original does.
type Forker[In, Acc, Out any] interface {
	Fork() Aggregator[In, Acc, Out]
}

// Ops is an aggregator with its optional methods looked up. It belongs to one
// goroutine.
type Ops[In, Acc, Out any] struct {
	Aggregator[In, Acc, Out]
	Merger[Acc]        // nil if the aggregator has no Merge
	Retracter[In, Acc] // good only if Traits.Retracts
	Traits             Traits
	Bulk               Bulk[In, Acc, Out]

	scatterer Scatterer[In, Acc]
	gatherer  Gatherer[Acc]
	writer    ResultWriter[Acc, Out]
	flat      bool // Acc holds no pointer, so assignment can stand in for calls
	empty     Acc  // initialised, and copied only if flat
}

// Check refuses a nil or faulty aggregator, and one with a Merge that engines cannot call.
func Check[In, Acc, Out any](agg Aggregator[In, Acc, Out]) error {
	if agg == nil {
		return errors.New("aggregator is nil")
	}
	if err := TraitsOf(agg).Fault; err != nil {
		return err
	}
	if _, ok := agg.(Merger[Acc]); ok {
		return nil
	}
	t := reflect.TypeOf(agg)
	if m, ok := t.MethodByName("Merge"); ok {
		return fmt.Errorf("aggregator %v: Merge is %v, want Merge(acc, later *%v)", t, m.Type, reflect.TypeFor[Acc]())
	}
	if _, ok := reflect.PointerTo(t).MethodByName("Merge"); ok {
		return fmt.Errorf("aggregator %v: Merge has a pointer receiver, so pass a *%v", t, t)
	}
	return nil
}

// New returns the operations of agg, which has passed Check.
func New[In, Acc, Out any](agg Aggregator[In, Acc, Out]) *Ops[In, Acc, Out] {
	if f, ok := agg.(Forker[In, Acc, Out]); ok {
		agg = f.Fork()
	}
	return Shared(agg)
}

// Shared is New without the fork, so any goroutine may use what it returns.
func Shared[In, Acc, Out any](agg Aggregator[In, Acc, Out]) *Ops[In, Acc, Out] {
	o := &Ops[In, Acc, Out]{Aggregator: agg, Traits: TraitsOf(agg), flat: PointerFree[Acc]()}
	o.Retracter, _ = agg.(Retracter[In, Acc])
	o.Merger, _ = agg.(Merger[Acc])
	o.scatterer, _ = agg.(Scatterer[In, Acc])
	o.writer, _ = agg.(ResultWriter[Acc, Out])
	o.gatherer, _ = agg.(Gatherer[Acc])
	if o.Bulk, _ = agg.(Bulk[In, Acc, Out]); o.Bulk == nil {
		o.Bulk = stepwise[In, Acc, Out]{o}
	}
	agg.Init(&o.empty)
	return o
}

// Reset empties acc.
func (o *Ops[In, Acc, Out]) Reset(acc *Acc) {
	if o.flat {
		*acc = o.empty
	} else {
		o.Init(acc)
	}
}

// Release drops the pointers of an accumulator that falls out of use.
func (o *Ops[In, Acc, Out]) Release(acc *Acc) {
	if !o.flat {
		o.Init(acc)
	}
}

// Set makes acc equal to from.
func (o *Ops[In, Acc, Out]) Set(acc, from *Acc) {
	if o.flat {
		*acc = *from
	} else {
		o.rebuild(acc, from)
	}
}

func (o *Ops[In, Acc, Out]) rebuild(acc, from *Acc) {
	o.Init(acc)
	o.Merge(acc, from)
}

// WriteResult sets out to the result of acc.
func (o *Ops[In, Acc, Out]) WriteResult(out *Out, acc *Acc) {
	if o.writer != nil {
		o.writer.WriteResult(out, acc)
	} else {
		*out = o.Result(acc)
	}
}

// Movable reports whether Set works.
func (o *Ops[In, Acc, Out]) Movable() bool { return o.flat || o.Merger != nil }

// Scatter adds values[i] to accs[i], in order.
func (o *Ops[In, Acc, Out]) Scatter(accs []*Acc, values []In) {
	if o.scatterer != nil {
		o.scatterer.Scatter(accs, values)
		return
	}
	for i, acc := range accs {
		o.Add(acc, values[i:i+1:i+1])
	}
}

// Gather merges each of later into acc, in order. It needs Merge.
func (o *Ops[In, Acc, Out]) Gather(acc *Acc, later []*Acc) {
	if o.gatherer != nil {
		o.gatherer.Gather(acc, later)
		return
	}
	for _, l := range later {
		o.Merge(acc, l)
	}
}

// Name returns what snapshots know an aggregator by: its String, or else its type.
func Name[In, Acc, Out any](agg Aggregator[In, Acc, Out]) string {
	if named, ok := agg.(fmt.Stringer); ok {
		return named.String()
	}
	return fmt.Sprintf("%T", agg)
}
