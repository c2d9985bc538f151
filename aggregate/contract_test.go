package aggregate_test

import (
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/sash/sash/aggregate"
	"github.com/sash/sash/aggregate/aggregatetest"
	"github.com/sash/sash/window"
)

// builtin is a subject with its types hidden.
type builtin struct {
	name string
	checks
}

type checks interface {
	allow(relativeError float64)
	keepsTheContract(t *testing.T)
	matchesTheModel(t *rapid.T)
	survivesSnapshots(t *testing.T, name string)
	allocatesNothing(t *testing.T)
	benchmark(b *testing.B)
}

type subject[In, Acc, Out any] struct {
	agg       aggregate.Aggregator[In, Acc, Out]
	valueOf   func(int) In
	model     func([]In) Out
	tolerance float64
}

func describe[In, Acc, Out any](name string, agg aggregate.Aggregator[In, Acc, Out], valueOf func(int) In, model func([]In) Out) builtin {
	return builtin{name, &subject[In, Acc, Out]{agg, valueOf, model, 1e-12}}
}

func (b builtin) within(relativeError float64) builtin {
	b.allow(relativeError)
	return b
}

func (s *subject[In, Acc, Out]) allow(relativeError float64) { s.tolerance = relativeError }

// values returns n inputs made from numbers within ±reach. Stored snapshots
// depend on them.
func (s *subject[In, Acc, Out]) values(seed uint64, n, reach int) []In {
	random, values := rand.NewPCG(seed, 0), make([]In, n)
	for i := range values {
		values[i] = s.valueOf(int(random.Uint64()%uint64(2*reach+1)) - reach)
	}
	return values
}

func (s *subject[In, Acc, Out]) requireResult(t require.TestingT, got Out, values []In) {
	counts := cmp.Comparer(func(a, b int64) bool {
		return a == b || math.Abs(float64(a-b)) <= s.tolerance*float64(max(a, b))
	})
	if want, options := s.model(values), (cmp.Options{cmpopts.EquateApprox(s.tolerance, 0), cmpopts.EquateNaNs(), counts}); !cmp.Equal(want, got, options) {
		require.Fail(t, "wrong result", "of %d values:\n%s", len(values), cmp.Diff(want, got, options))
	}
}

func TestBuiltinsKeepTheContract(t *testing.T) {
	for _, b := range builtins {
		t.Run(b.name, b.keepsTheContract)
	}
}

func (s *subject[In, Acc, Out]) keepsTheContract(t *testing.T) {
	require.NoError(t, aggregatetest.Check(s.agg, s.values(1, 9, 3)))
	require.NoError(t, aggregatetest.Check(s.agg, s.values(2, 300, 1000)))
}

func TestBuiltinsMatchTheirModels(t *testing.T) {
	for _, b := range builtins {
		t.Run(b.name, rapid.MakeCheck(b.matchesTheModel))
	}
}

// matchesTheModel feeds two keys in mixed batches, and the first key's values to
// a window of their own too. A key's n-th value is stamped n, so a duration
// window holds what the count window of the same numbers does.
func (s *subject[In, Acc, Out]) matchesTheModel(t *rapid.T) {
	slide := rapid.SampledFrom([]int{1, 2, 7, 70, 300}).Draw(t, "slide")
	size := slide*rapid.SampledFrom([]int{1, 2, 5, 40}).Draw(t, "panes") + rapid.IntRange(0, slide-1).Draw(t, "rest")
	reach := rapid.SampledFrom([]int{2, 30, 5000}).Draw(t, "reach")
	random := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
	values := s.values(random.Uint64(), min(5*size, 700), reach)
	byTime := rapid.Bool().Draw(t, "by time")

	var held [2][]In
	var results []window.Result[int, Out]
	spec := window.SlidingCount(size, slide)
	if byTime {
		spec = slidingNanoseconds(size, slide)
	}
	keyed := must(window.NewKeyed(spec, s.agg, func(r window.Result[int, Out]) { results = append(results, r) }))
	single := must(window.NewCount(window.SlidingCount(size, slide), s.agg))
	var singles []Out
	for len(values) > 0 {
		batch := values[:1+random.IntN(len(values))]
		keys, times, from := make([]int, len(batch)), make([]window.Time, len(batch)), len(held[0])
		for i, v := range batch {
			keys[i] = random.IntN(5) / 4
			times[i], held[keys[i]] = window.Time(len(held[keys[i]])), append(held[keys[i]], v)
		}
		require.NoError(t, keyed.AddBatch(keys, times, batch))
		singles, values = single.AddBatch(singles, held[0][from:]), values[len(batch):]
	}
	keyed.Close()

	require.NotEmpty(t, results)
	require.Len(t, singles, len(held[0])/slide)
	for range 3 { // a sample, since the models are slow
		r := results[random.IntN(len(results))]
		s.requireResult(t, r.Value, held[r.Key][max(0, r.Start):min(int(r.End), len(held[r.Key]))])
		if len(singles) > 0 {
			end := (1 + random.IntN(len(singles))) * slide
			s.requireResult(t, singles[end/slide-1], held[0][max(0, end-size):end])
		}
	}
}

func slidingNanoseconds(size, slide int) window.Spec {
	return window.SlidingDuration(time.Duration(size), time.Duration(slide))
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}
