package aggregatetest_test

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/sash/sash/aggregate"
	"github.com/sash/sash/aggregate/aggregatetest"
)

var values = []int{5, 3, 8, 1, 9, 2, 7}

// list collects values rightly. Each type below breaks one of its methods.
type list struct{}

func (list) Init(acc *[]int)         { *acc = (*acc)[:0] }
func (list) Add(acc *[]int, v []int) { *acc = append(*acc, v...) }
func (list) Merge(acc, later *[]int) { *acc = append(*acc, *later...) }
func (list) Result(acc *[]int) []int { return slices.Clone(*acc) }

type (
	lazyInit       struct{ list }
	addsBackwards  struct{ list }
	clearsInput    struct{ list }
	keepsInput     struct{ list }
	drainingResult struct{ list }
	lendingResult  struct{ list }
	swappedMerge   struct{ list }
	drainingMerge  struct{ list }
	adoptingMerge  struct{ list }
	mergeByValue   struct{ list }
	sharedState    struct {
		list
		state *[]int
	}
)

func (lazyInit) Init(*[]int)                  {}
func (addsBackwards) Add(acc *[]int, v []int) { *acc = slices.Concat(v, *acc) }
func (swappedMerge) Merge(acc, later *[]int)  { *acc = slices.Concat(*later, *acc) }
func (drainingMerge) Merge(acc, later *[]int) { *acc, *later = append(*acc, *later...), nil }
func (lendingResult) Result(acc *[]int) []int { return *acc }
func (mergeByValue) Merge(_, _ []int)         {}
func (s sharedState) Init(acc *[]int)         { *acc = (*s.state)[:0] }

func (clearsInput) Add(acc *[]int, v []int) {
	*acc = append(*acc, v...)
	clear(v)
}

func (keepsInput) Add(acc *[]int, v []int) { adopt(acc, v) }

func (adoptingMerge) Merge(acc, later *[]int) { adopt(acc, *later) }

func adopt(acc *[]int, v []int) {
	if *acc = append(*acc, v...); len(*acc) == len(v) {
		*acc = v
	}
}

func (drainingResult) Result(acc *[]int) (out []int) {
	out, *acc = *acc, nil
	return out
}

func TestSoundAggregatorsPass(t *testing.T) {
	assert.NoError(t, aggregatetest.Check(list{}, values))
	assert.NoError(t, aggregatetest.Check(aggregate.Collect[int](), values), "Merge is optional")
	assert.NoError(t, aggregatetest.Check(aggregate.Sum[float64](), []float64{0.1, 0.2, 0.3, 0.4}), "rounding is allowed for")
	assert.NoError(t, aggregatetest.Check(aggregate.Max[float64](), []float64{1, math.NaN(), 3}))
}

func TestEachFaultIsNamed(t *testing.T) {
	for want, agg := range map[string]aggregate.Aggregator[int, []int, []int]{
		"Init does not reset":                   lazyInit{},
		"Add depends on how values are batched": addsBackwards{},
		"b is not as it was":                    clearsInput{},
		"then clearing b":                       keepsInput{},
		"Result changes the accumulator":        drainingResult{},
		"Result shares memory":                  lendingResult{},
		"Merge differs from Add":                swappedMerge{},
		"Merge changes later":                   drainingMerge{},
		"Merge keeps later":                     adoptingMerge{},
		"want Merge(acc, later *[]int)":         mergeByValue{},
		"accumulators share state":              sharedState{state: new(make([]int, 100))},
		"aggregator is nil":                     nil,
	} {
		assert.ErrorContains(t, aggregatetest.Check(agg, values), want, want)
	}
}

func TestResultThatLendsAMapIsFoundThoughInitMakesANewOne(t *testing.T) {
	lending := aggregate.Func(
		func(acc *map[int]bool, v int) {
			if *acc == nil {
				*acc = map[int]bool{}
			}
			(*acc)[v] = true
		},
		func(acc *map[int]bool) map[int]bool { return *acc },
	)
	assert.ErrorContains(t, aggregatetest.Check(lending, values), "Result shares memory")
}

func TestMergeThatIsNotAssociativeIsFound(t *testing.T) {
	meanOfMeans := aggregate.MergeFunc(
		func(acc *float64, v int) { *acc = (*acc + float64(v)) / 2 },
		func(acc, later *float64) { *acc = (*acc + *later) / 2 },
		func(acc *float64) float64 { return *acc },
	)
	assert.ErrorContains(t, aggregatetest.Check(meanOfMeans, values), "Merge is not associative")
}

func TestCheckFuncUsesTheGivenEquality(t *testing.T) {
	inAnyOrder := func(a, b []int) bool {
		return slices.Equal(slices.Sorted(slices.Values(a)), slices.Sorted(slices.Values(b)))
	}
	assert.NoError(t, aggregatetest.CheckFunc(swappedMerge{}, values, inAnyOrder))
	assert.EqualError(t, aggregatetest.CheckFunc(list{}, values, nil), "aggregatetest: equal is nil")
}

func TestTooFewValuesAreRefused(t *testing.T) {
	assert.EqualError(t, aggregatetest.Check(list{}, values[:2]), "aggregatetest: got 2 values, want at least 3")
}
