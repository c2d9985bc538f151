package fold

// Traits is what a built-in aggregator tells the engines about itself. The
// aggregators that wrap others pass it on.
type Traits struct {
	// Fault is why the aggregator cannot be used, such as a bad parameter.
	Fault error
	// Retracts is set if the aggregator is a Retracter whose Retract works.
	Retracts bool
	// Unbounded is set if an accumulator can grow as large as its values.
	Unbounded bool
	// Verbatim is set if an accumulator holds all its values.
	Verbatim bool
}

// A Retracter takes values that were added out of an accumulator again. Only
// integer counts can do that exactly.
type Retracter[In, Acc any] interface {
	Retract(acc *Acc, values []In)
}

// TraitsOf returns the traits of agg, which are zero unless it has a method for them.
func TraitsOf[In, Acc, Out any](agg Aggregator[In, Acc, Out]) Traits {
	if t, ok := agg.(interface{ Traits() Traits }); ok {
		return t.Traits()
	}
	return Traits{}
}
