// Package fold is an aggregator as the engines see it: without its types, and with
// its optional methods looked up.
package fold

import "github.com/sash/sash/internal/raw"

// Aggregator is an aggregator that has passed its checks. Any goroutine may use it.
type Aggregator struct {
	// Name is what snapshots know it by.
	Name string
	// NewOps returns its operations, for one goroutine.
	NewOps func() *Ops
}

// Builtin is an aggregator of package aggregate that brings its own operations.
// No other type can be one, since it would have to name this package.
type Builtin interface {
	// Untyped returns the aggregator, or what is wrong with its parameters.
	Untyped() (Aggregator, error)
}

// Types are the types of an aggregator's values, accumulators and results.
type Types struct{ In, Acc, Out *raw.Type }

// TypesOf returns the Types of an aggregator.
func TypesOf[In, Acc, Out any]() Types {
	return Types{raw.TypeFor[In](), raw.TypeFor[Acc](), raw.TypeFor[Out]()}
}

// Ops is the operations of an aggregator. Those with the names of its methods act
// as the methods do. Slices of values have no gaps; other slices may.
type Ops struct {
	Types

	Init func(acc raw.Pointer)
	Add  func(acc raw.Pointer, values raw.Slice)
	// Scatter adds values[i] to accs[i], in order. An accumulator may stand in accs
	// more than once.
	Scatter func(accs []raw.Pointer, values raw.Slice)
	// Result sets the result in place. Go copies a struct of over four words on its
	// way out of each call, and each copy waits for the stores before it.
	Result func(out, acc raw.Pointer)

	Merge   func(acc, later raw.Pointer) // nil if the aggregator has none
	Retract func(acc, part raw.Pointer)  // nil if the aggregator has none

	// Flat says that an accumulator is a plain value: its size is fixed, and
	// assignment copies it.
	Flat bool
	// HoldsValues says that an accumulator is as large as all its values.
	HoldsValues bool
	// ResultIsValue says that the order of values does not matter, and that the result of
	// some of them may be added in their place.
	ResultIsValue bool
	// HasScratch says that Add and Result use memory of the Ops, so that only one
	// goroutine may call them. Scatter and Bulk may always use it, so they are never shared.
	HasScratch bool

	// Member is nil unless an accumulator is a set. It is the type of what the set compares.
	Member *raw.Type
	// Decoded is nil, or must be called on an accumulator that a snapshot has filled.
	Decoded func(acc raw.Pointer)

	// Bulk is nil unless the aggregator has quicker loops than [Ops.Loops] makes.
	Bulk *Bulk
	// Parts is nil unless the aggregator is several side by side.
	Parts []Part
	// Uncounted is nil unless the accumulator holds a count of its values.
	Uncounted *Uncounted
}

// Part is one of the aggregators that make up another. It has no parts itself.
type Part struct {
	*Ops
	AccOffset, OutOffset uintptr // of its accumulator and result, in those of the whole
}

// Split returns the aggregator's parts, or the aggregator as its only one.
func (o *Ops) Split() []Part {
	if o.Parts != nil {
		return o.Parts
	}
	return []Part{{Ops: o}}
}

// Uncounted is the form that Count and Mean take in a count window. Its bounds say
// how many values it holds, so no accumulator has to. That leaves nothing of Count,
// and of Mean a sum, for which there are vector kernels.
type Uncounted struct {
	*Ops
	AccOffset uintptr // of what is left, in the whole accumulator
	// Finish turns the results of Ops into the aggregator's own.
	Finish func(results raw.Slice, sizes Sizes)
}

// Sizes is the numbers of values in a run of count windows: First, First+Step and
// so on, but none above Limit.
type Sizes struct{ First, Step, Limit int64 }

// At returns the number of values in window i.
func (s Sizes) At(i int) int64 { return min(s.First+int64(i)*s.Step, s.Limit) }
