package model

import (
	"github.com/sash/sash/aggregate"
	"github.com/sash/sash/window"
)

// Digest is a mergeable aggregator whose result changes if a value is lost,
// repeated or out of order. Its accumulator holds no pointer.
type Digest struct{}

// Polynomial is the accumulator of a Digest: a polynomial hash, modulo 2⁶⁴.
type Polynomial struct {
	Value uint64 // the values, each plus one, read as the digits of a number
	Scale uint64 // base to the power of the number of values
}

const base = 1_000_003

// Init implements aggregate.Aggregator.
func (Digest) Init(acc *Polynomial) { *acc = Polynomial{Scale: 1} }

// Add implements aggregate.Aggregator.
func (d Digest) Add(acc *Polynomial, values []int64) {
	for _, v := range values {
		d.Merge(acc, &Polynomial{Value: uint64(v) + 1, Scale: base})
	}
}

// Merge implements aggregate.Mergeable.
func (Digest) Merge(acc, later *Polynomial) {
	acc.Value = acc.Value*later.Scale + later.Value
	acc.Scale *= later.Scale
}

// Result implements aggregate.Aggregator.
func (Digest) Result(acc *Polynomial) uint64 { return acc.Value }

// Apply turns a model's result into the one that agg should give.
func Apply[K comparable, In, Acc, Out any](
	agg aggregate.Aggregator[In, Acc, Out], r window.Result[K, []In],
) window.Result[K, Out] {
	var acc Acc
	agg.Init(&acc)
	agg.Add(&acc, r.Value)
	return window.Result[K, Out]{Key: r.Key, Start: r.Start, End: r.End, Value: agg.Result(&acc), Partial: r.Partial}
}

// ApplyAll is Apply for every result of a model.
func ApplyAll[K comparable, In, Acc, Out any](
	agg aggregate.Aggregator[In, Acc, Out], m *Model[K, In],
) map[K][]window.Result[K, Out] {
	all := map[K][]window.Result[K, Out]{}
	for key, results := range m.Results {
		for _, r := range results {
			all[key] = append(all[key], Apply(agg, r))
		}
	}
	return all
}
