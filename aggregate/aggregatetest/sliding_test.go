package aggregatetest_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/sash/sash/aggregate"
	"github.com/sash/sash/aggregate/aggregatetest"
)

// sorted is a list whose order does not matter, and that retracts rightly.
type sorted struct{ list }

func (sorted) Result(acc *[]int) []int { return slices.Sorted(slices.Values(*acc)) }

func (sorted) Retract(acc, part *[]int) {
	*acc = slices.DeleteFunc(*acc, func(v int) bool { return slices.Contains(*part, v) })
}

// copying is a list that never changes what it points to.
type copying struct{ list }

func (copying) FixedSize() bool           { return true }
func (copying) Init(acc *[]int)           { *acc = nil }
func (copying) Add(acc *[]int, v []int)   { *acc = slices.Concat(*acc, v) }
func (c copying) Merge(acc, later *[]int) { c.Add(acc, *later) }

type (
	idleRetract      struct{ sorted }
	retractsOldest   struct{ sorted }
	drainingRetract  struct{ sorted }
	orderedRetract   struct{ sorted }
	retractByValue   struct{ list }
	retractOnPointer struct{ list }
	retractAlone     struct {
		aggregate.Aggregator[int, []int, []int]
	}

	initInPlace   struct{ copying }
	addInPlace    struct{ copying }
	mergeInPlace  struct{ copying }
	notFixed      struct{ list }
	sizeAsNumber  struct{ list }
	sizeOnPointer struct{ list }
)

func (idleRetract) Retract(_, _ *[]int)         {}
func (retractsOldest) Retract(acc, part *[]int) { *acc = (*acc)[len(*part):] }
func (orderedRetract) Result(acc *[]int) []int  { return slices.Clone(*acc) }
func (retractByValue) Retract(*[]int, []int)    {}
func (*retractOnPointer) Retract(_, _ *[]int)   {}
func (retractAlone) Retract(_, _ *[]int)        {}

func (r drainingRetract) Retract(acc, part *[]int) {
	r.sorted.Retract(acc, part)
	*part = nil
}

func (initInPlace) Init(acc *[]int)          { *acc = slices.Delete(*acc, 0, len(*acc)) }
func (addInPlace) Add(acc *[]int, v []int)   { moveOut(acc, v) }
func (mergeInPlace) Merge(acc, later *[]int) { moveOut(acc, *later) }
func (notFixed) FixedSize() bool             { return false }
func (sizeAsNumber) FixedSize() int          { return 1 }
func (*sizeOnPointer) FixedSize() bool       { return true }

// moveOut appends, and clears the memory that acc leaves.
func moveOut(acc *[]int, v []int) {
	old := *acc
	*acc = slices.Concat(old, v)
	clear(old)
}

func TestSoundOptionalMethodsPass(t *testing.T) {
	for _, agg := range []aggregate.Aggregator[int, []int, []int]{sorted{}, &sorted{}, copying{}, notFixed{}} {
		assert.NoError(t, aggregatetest.Check(agg, values), "%T", agg)
	}
}

func TestEachFaultOfAnOptionalMethodIsNamed(t *testing.T) {
	for want, aggs := range map[string][]aggregate.Aggregator[int, []int, []int]{
		"Retract does not undo Merge":               {idleRetract{}, retractsOldest{}},
		"Retract changes part":                      {drainingRetract{}},
		"a result that does not depend on order":    {orderedRetract{}},
		"windows ignore Retract":                    {retractByValue{}, retractOnPointer{}, retractAlone{list{}}},
		"FixedSize is true, but copies share state": {initInPlace{}, addInPlace{}, mergeInPlace{}},
		"windows ignore FixedSize":                  {sizeAsNumber{}, sizeOnPointer{}},
	} {
		for _, agg := range aggs {
			assert.ErrorContains(t, aggregatetest.Check(agg, values), want, "%T", agg)
		}
	}
}
