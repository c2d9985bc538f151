package aggregatetest

import (
	stdcmp "cmp"
	"errors"
	"slices"

	"github.com/google/go-cmp/cmp"
)

// A rule is checked on the values cut into three runs. Its name says what breaks it.
type rule[In any] struct {
	name  string
	check func(a, b, c []In) error
}

func (s *subject[In, Acc, Out]) rules() []rule[In] {
	rules := []rule[In]{
		{"Add depends on how values are batched", s.addsInAnyRuns},
		{"Add changes or keeps its slice", s.addLeavesItsSlice},
		{"Init does not reset", s.initResets},
		{"accumulators share state", s.accumulatorsAreSeparate},
		{"Result changes the accumulator", s.resultChangesNothing},
		{"Result shares memory with the accumulator", s.resultIsTheCallers},
	}
	if s.merger != nil {
		rules = append(rules,
			rule[In]{"Merge differs from Add", s.mergeActsAsAdd},
			rule[In]{"Merge is not associative", s.mergeIsAssociative},
			rule[In]{"Merge changes later", s.mergeLeavesLater},
			rule[In]{"Merge keeps later", s.mergeForgetsLater},
		)
	}
	return append(rules, s.slidingRules()...)
}

func (s *subject[In, Acc, Out]) addsInAnyRuns(a, b, c []In) error {
	singles := slices.Collect(slices.Chunk(b, 1))
	return stdcmp.Or(
		s.holds("adding a, b and c", s.of(a, b, c), a, b, c),
		s.holds("adding b a value at a time", s.of(singles...), b),
	)
}

func (s *subject[In, Acc, Out]) addLeavesItsSlice(a, b, _ []In) error {
	acc, lent := s.of(a), slices.Clone(b)
	s.agg.Add(acc, lent)
	if !cmp.Equal(lent, b, roughly) && cmp.Equal(b, b, roughly) {
		return errors.New("b is not as it was")
	}
	clear(lent)
	return s.holds("adding a and b, then clearing b,", acc, a, b)
}

func (s *subject[In, Acc, Out]) initResets(a, b, c []In) error {
	return stdcmp.Or(
		s.holds("b after Init of a and c", s.refill(s.of(a, c), b), b),
		s.holds("a and c after Init of b", s.refill(s.of(b), a, c), a, c),
	)
}

func (s *subject[In, Acc, Out]) accumulatorsAreSeparate(a, b, c []In) error {
	acc := s.of(a)
	s.of(b)
	return s.holds("a and c, with b added to another between,", s.extend(acc, c), a, c)
}

func (s *subject[In, Acc, Out]) resultChangesNothing(a, b, c []In) error {
	acc := s.of(a)
	if len(a) > 0 {
		s.agg.Result(acc)
	}
	return stdcmp.Or(
		s.holds("a second Result of a", acc, a),
		s.holds("adding b and c after Result of a", s.extend(acc, b, c), a, b, c),
	)
}

func (s *subject[In, Acc, Out]) resultIsTheCallers(a, b, c []In) error {
	if len(a) == 0 {
		return nil
	}
	after := func(what string, change func(*Acc, ...[]In) *Acc) error {
		acc := s.of(a)
		kept := s.agg.Result(acc)
		s.agg.Result(change(acc, c, b, a))
		return s.compare("the result of a, after its accumulator is "+what+",", kept, s.agg.Result(s.of(a)))
	}
	return stdcmp.Or(after("reused", s.refill), after("added to", s.extend))
}

func (s *subject[In, Acc, Out]) mergeActsAsAdd(a, b, c []In) error {
	return stdcmp.Or(
		s.holds("a+b", s.merged(s.of(a), s.of(b)), a, b),
		s.holds("adding c to a+b", s.extend(s.merged(s.of(a), s.of(b)), c), a, b, c),
		s.holds("a+b in used accumulators", s.merged(s.refill(s.of(c), a), s.refill(s.of(c), b)), a, b),
	)
}

func (s *subject[In, Acc, Out]) mergeIsAssociative(a, b, c []In) error {
	left := s.merged(s.merged(s.of(a), s.of(b)), s.of(c))
	right := s.merged(s.of(a), s.merged(s.of(b), s.of(c)))
	return s.compare("beside (a+b)+c, a+(b+c)", s.agg.Result(right), s.agg.Result(left))
}

func (s *subject[In, Acc, Out]) mergeLeavesLater(a, b, _ []In) error {
	later := s.of(b)
	s.merger.Merge(s.of(a), later)
	return s.holds("b after a+b", later, b)
}

func (s *subject[In, Acc, Out]) mergeForgetsLater(a, b, c []In) error {
	if len(a)+len(b) == 0 {
		return nil
	}
	after := func(reuse func(*Acc, ...[]In) *Acc) error {
		later := s.of(b)
		acc := s.merged(s.of(a), later)
		reuse(later, c, a)
		want := s.agg.Result(s.merged(s.of(a), s.of(b)))
		return s.compare("a+b, after b's accumulator is reused,", s.agg.Result(acc), want)
	}
	return stdcmp.Or(after(s.extend), after(s.refill))
}
