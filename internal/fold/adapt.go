package fold

import (
	"errors"
	"fmt"
	"reflect"

	"github.com/sash/sash/internal/raw"
)

// These are the interfaces of package aggregate, which imports this one.
type (
	// Typed is aggregate.Aggregator.
	Typed[In, Acc, Out any] interface {
		Init(acc *Acc)
		Add(acc *Acc, values []In)
		Result(acc *Acc) Out
	}
	merger[Acc any]    interface{ Merge(acc, later *Acc) }
	retracter[Acc any] interface{ Retract(acc, part *Acc) }
	fixedSizer         interface{ FixedSize() bool }
)

// set is what the built-in sets tell snapshots. Only package aggregate can name its types.
type set interface {
	Member() *raw.Type
	Decoded(acc raw.Pointer)
}

// Of returns agg without its types. It refuses a nil aggregator, a built-in one
// with a bad parameter, and one with a Merge that engines cannot call.
func Of[In, Acc, Out any](agg Typed[In, Acc, Out]) (Aggregator, error) {
	if agg == nil {
		return Aggregator{}, errors.New("aggregator is nil")
	}
	if builtin, ok := agg.(Builtin); ok {
		return builtin.Untyped()
	}
	ops := adapt(agg)
	if ops.Merge == nil {
		if err := misplacedMerge(reflect.TypeOf(agg), ops.Acc.Go); err != nil {
			return Aggregator{}, err
		}
	}
	if named, ok := agg.(fmt.Stringer); ok {
		return Stateless(named.String(), ops), nil
	}
	return Stateless(reflect.TypeOf(agg).String(), ops), nil
}

// Stateless returns an aggregator whose operations any goroutine may call.
//
//go:noinline
func Stateless(name string, ops *Ops) Aggregator { // inlined, its closure would be compiled by every user
	return Aggregator{Name: name, NewOps: func() *Ops { return ops }}
}

// adapt returns operations that call agg's methods.
//
//go:noinline
func adapt[In, Acc, Out any](agg Typed[In, Acc, Out]) *Ops { // inlined, its closures' calls would not be
	ops := &Ops{
		Types:  TypesOf[In, Acc, Out](),
		Init:   func(acc raw.Pointer) { agg.Init((*Acc)(acc)) },
		Add:    func(acc raw.Pointer, values raw.Slice) { agg.Add((*Acc)(acc), raw.Values[In](values)) },
		Result: func(out, acc raw.Pointer) { *(*Out)(out) = agg.Result((*Acc)(acc)) },
	}
	ops.Scatter = func(accs []raw.Pointer, values raw.Slice) {
		typed := raw.Values[In](values)
		for i, acc := range accs {
			agg.Add((*Acc)(acc), typed[i:i+1:i+1])
		}
	}
	if m, ok := agg.(merger[Acc]); ok {
		ops.Merge = func(acc, later raw.Pointer) { m.Merge((*Acc)(acc), (*Acc)(later)) }
	}
	if r, ok := agg.(retracter[Acc]); ok && ops.Merge != nil {
		ops.Retract = func(acc, part raw.Pointer) { r.Retract((*Acc)(acc), (*Acc)(part)) }
	}
	if s, ok := agg.(set); ok {
		ops.setMembers(s)
	}
	sizer, ok := agg.(fixedSizer)
	ops.Flat = !ops.Acc.HasPointers() || ok && sizer.FixedSize()
	return ops
}

// setMembers stands apart from adapt, so that users do not compile it.
//
//go:noinline
func (ops *Ops) setMembers(s set) {
	ops.Member = s.Member()
	ops.Decoded = s.Decoded
}

// misplacedMerge returns an error if an aggregator that engines cannot merge has a
// method of that name all the same. Its author would not expect the slow path.
func misplacedMerge(agg, acc reflect.Type) error {
	if m, ok := agg.MethodByName("Merge"); ok {
		return fmt.Errorf("aggregator %v: Merge is %v, want Merge(acc, later *%v)", agg, m.Type, acc)
	}
	if _, ok := reflect.PointerTo(agg).MethodByName("Merge"); ok {
		return fmt.Errorf("aggregator %v: Merge has a pointer receiver, so pass a *%v", agg, agg)
	}
	return nil
}
