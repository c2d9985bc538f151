package aggregatetest

import (
	"cmp"
	"fmt"
	"reflect"

	"github.com/sash/sash/aggregate"
)

// This file checks the optional methods that make a sliding window cheaper.

// ignoredMethods returns an error for each method that has an optional one's name, but
// that windows will not call.
func (s *subject[In, Acc, Out]) ignoredMethods() (errs []error) {
	t := reflect.TypeOf(s.agg)
	withPointerMethods := t
	if t.Kind() != reflect.Pointer {
		withPointerMethods = reflect.PointerTo(t)
	}
	if _, named := withPointerMethods.MethodByName("Retract"); named && s.retracter == nil {
		const format = "windows ignore Retract: want a %v to have Retract(acc, part *%v), and Merge"
		errs = append(errs, fmt.Errorf(format, t, reflect.TypeFor[Acc]()))
	}
	_, isSizer := s.agg.(aggregate.FixedSizer)
	if _, named := withPointerMethods.MethodByName("FixedSize"); named && !isSizer {
		errs = append(errs, fmt.Errorf("windows ignore FixedSize: want a %v to have FixedSize() bool", t))
	}
	return errs
}

func (s *subject[In, Acc, Out]) slidingRules() (rules []rule[In]) {
	if s.retracter != nil {
		rules = append(rules,
			rule[In]{"Retract does not undo Merge", s.retractUndoesMerge},
			rule[In]{"Retract changes part", s.retractLeavesPart},
			rule[In]{"Retract needs a result that does not depend on order", s.orderDoesNotMatter},
		)
	}
	if sizer, ok := s.agg.(aggregate.FixedSizer); ok && sizer.FixedSize() {
		rules = append(rules, rule[In]{"FixedSize is true, but copies share state", s.copiesAreSeparate})
	}
	return rules
}

func (s *subject[In, Acc, Out]) retracted(acc *Acc, parts ...[]In) *Acc {
	for _, part := range parts {
		s.retracter.Retract(acc, s.of(part))
	}
	return acc
}

func (s *subject[In, Acc, Out]) retractUndoesMerge(a, b, c []In) error {
	all := func() *Acc { return s.merged(s.merged(s.of(a), s.of(b)), s.of(c)) }
	read := all()
	s.agg.Result(read) // which may leave something cached
	return cmp.Or(
		s.holds("a+b+c-a", s.retracted(all(), a), b, c),
		s.holds("a+b+c-b", s.retracted(all(), b), a, c),
		s.holds("a+b+c-c", s.retracted(all(), c), a, b),
		s.holds("a+b+c-a, after a Result,", s.retracted(read, a), b, c),
		s.holds("adding a, b and c, less a and b,", s.retracted(s.of(a, b, c), a, b), c),
		s.holds("adding b to a+b+c-a-b-c", s.extend(s.retracted(all(), a, b, c), b), b),
	)
}

func (s *subject[In, Acc, Out]) retractLeavesPart(a, b, c []In) error {
	acc, part := s.of(a, b), s.of(a)
	s.retracter.Retract(acc, part)
	if err := s.holds("a after a+b-a", part, a); err != nil {
		return err
	}
	s.refill(part, c)
	return s.holds("a+b-a, after a's accumulator is reused,", acc, b)
}

// orderDoesNotMatter is needed since an event behind a fired window joins a running
// accumulator after the values of later panes.
func (s *subject[In, Acc, Out]) orderDoesNotMatter(a, b, c []In) error {
	return s.holds("adding c, b and a", s.of(c, b, a), a, b, c)
}

func (s *subject[In, Acc, Out]) copiesAreSeparate(a, b, c []In) error {
	original := s.of(a)
	first, second, third := *original, *original, *original
	s.extend(&first, b)
	s.refill(&second, c)
	if s.merger != nil {
		s.merger.Merge(&third, s.of(c))
	}
	return cmp.Or(
		s.holds("a, after copies of it have changed,", original, a),
		s.holds("a copy of a with b added", &first, a, b),
	)
}
