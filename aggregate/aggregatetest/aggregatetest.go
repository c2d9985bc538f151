// Package aggregatetest checks that an aggregator keeps the contract of
// [aggregate.Aggregator], and of each optional method that it has: those of
// [aggregate.Mergeable], [aggregate.Retractable] and [aggregate.FixedSizer].
package aggregatetest

import (
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/sash/sash/aggregate"
	"github.com/sash/sash/internal/fold"
)

// MinValues is the least number of values that [Check] takes.
const MinValues = 3

// Check runs agg over values, cut and merged in many ways, and returns an error
// for each rule that it breaks. A fault shows only if it changes a result, so
// give values that differ, in no order, and enough to reach each of the
// accumulator's forms.
//
// Results are compared deeply. A NaN equals a NaN, and a float32 or float64 one
// within a part in a million.
func Check[In, Acc, Out any](agg aggregate.Aggregator[In, Acc, Out], values []In) error {
	return CheckFunc(agg, values, func(a, b Out) bool { return cmp.Equal(a, b, roughly) })
}

var roughly = cmp.Options{
	cmpopts.EquateApprox(1e-6, 0),
	cmpopts.EquateNaNs(),
	cmp.Exporter(func(reflect.Type) bool { return true }),
}

// CheckFunc is [Check] with your own test of whether two results are equal.
func CheckFunc[In, Acc, Out any](
	agg aggregate.Aggregator[In, Acc, Out], values []In, equal func(a, b Out) bool,
) error {
	if _, err := fold.Of[In, Acc, Out](agg); err != nil {
		return fmt.Errorf("aggregatetest: %w", err)
	}
	if len(values) < MinValues {
		return fmt.Errorf("aggregatetest: got %d values, want at least %d", len(values), MinValues)
	}
	if equal == nil {
		return errors.New("aggregatetest: equal is nil")
	}
	s := &subject[In, Acc, Out]{agg: agg, values: values, equal: equal}
	s.merger, _ = agg.(aggregate.Mergeable[In, Acc, Out])
	s.retracter, _ = agg.(aggregate.Retractable[In, Acc, Out])
	broken := s.ignoredMethods()
	for _, r := range s.rules() {
		if err := s.atEachCut(r.check); err != nil {
			broken = append(broken, fmt.Errorf("%s: %w", r.name, err))
		}
	}
	return errors.Join(broken...)
}

// subject is an aggregator under test.
type subject[In, Acc, Out any] struct {
	agg       aggregate.Aggregator[In, Acc, Out]
	merger    aggregate.Mergeable[In, Acc, Out]   // nil if it has no Merge
	retracter aggregate.Retractable[In, Acc, Out] // nil if it has no Retract

	values []In
	equal  func(a, b Out) bool
}

// atEachCut cuts the values into three runs, any of which may be empty, and
// returns check's first error.
func (s *subject[In, Acc, Out]) atEachCut(check func(a, b, c []In) error) error {
	n := len(s.values)
	cuts := slices.Compact(slices.Sorted(slices.Values([]int{0, 1, 2, 3, n / 3, n / 2, n - n/3, n - 2, n - 1, n})))
	for first, i := range cuts {
		for _, j := range cuts[first:] {
			if err := check(s.values[:i], s.values[i:j], s.values[j:]); err != nil {
				return fmt.Errorf("with a, b, c = values[:%d], values[%d:%d], values[%d:]: %w", i, i, j, j, err)
			}
		}
	}
	return nil
}

// of returns a new accumulator with a copy of each run added.
func (s *subject[In, Acc, Out]) of(runs ...[]In) *Acc {
	return s.refill(new(Acc), runs...)
}

// refill is of for an accumulator that may have been used.
func (s *subject[In, Acc, Out]) refill(acc *Acc, runs ...[]In) *Acc {
	s.agg.Init(acc)
	return s.extend(acc, runs...)
}

func (s *subject[In, Acc, Out]) extend(acc *Acc, runs ...[]In) *Acc {
	for _, run := range runs {
		s.agg.Add(acc, slices.Clone(run))
	}
	return acc
}

func (s *subject[In, Acc, Out]) merged(acc, later *Acc) *Acc {
	s.merger.Merge(acc, later)
	return acc
}

// holds compares acc with an accumulator that got the runs in one Add. An empty
// one has no result, so there is nothing to compare.
func (s *subject[In, Acc, Out]) holds(what string, acc *Acc, runs ...[]In) error {
	all := slices.Concat(runs...)
	if len(all) == 0 {
		return nil
	}
	return s.compare(what, s.agg.Result(acc), s.agg.Result(s.of(all)))
}

func (s *subject[In, Acc, Out]) compare(what string, got, want Out) error {
	if s.equal(got, want) {
		return nil
	}
	return fmt.Errorf("%s gives %.200s, want %.200s", what, fmt.Sprintf("%+v", got), fmt.Sprintf("%+v", want))
}
