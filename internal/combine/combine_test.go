package combine_test

import (
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sash/sash/aggregate"
	"github.com/sash/sash/internal/combine"
	"github.com/sash/sash/internal/fold"
	"github.com/sash/sash/internal/keytable"
	"github.com/sash/sash/internal/raw"
)

// combines checks that a result is the same if all values but the last go through
// a table. It reports whether there is one for agg.
func combines[In, Acc, Out any](t *testing.T, agg aggregate.Aggregator[In, Acc, Out], values ...In) bool {
	t.Helper()
	untyped, err := fold.Of[In, Acc, Out](agg)
	require.NoError(t, err)
	table := combine.New(keytable.KeysOf[int](), untyped)
	if table == nil {
		return false
	}
	result := func(values []In) Out {
		var acc Acc
		agg.Init(&acc)
		agg.Add(&acc, values)
		return agg.Result(&acc)
	}
	last := len(values) - 1
	table.Add(raw.SliceOf(make([]int, last)), raw.SliceOf(values[:last]))
	_, combined := table.Drain()
	require.Equal(t, result(values), result(append(raw.Values[In](combined), values[last])))
	return true
}

func TestCombiningChangesNoResult(t *testing.T) {
	require.True(t, combines(t, aggregate.Sum[int](), math.MaxInt, 5, -10))
	require.True(t, combines(t, aggregate.Sum[float64](), 1<<24, 1, -1<<24))
	require.True(t, combines(t, aggregate.Min[time.Duration](), 3, -2, 1))
	require.True(t, combines(t, aggregate.Max[uint8](), 200, 100, 7))
	require.False(t, combines(t, aggregate.Sum64[int8](), 100, 100, 1))
}

func TestSumOfFloat32IsRoundedOnlyOnce(t *testing.T) {
	require.False(t, combines(t, aggregate.Sum[float32](), 1<<24, 1, -1<<24))
	require.False(t, combines(t, aggregate.Sum[float32](), 3e38, 3e38, -3e38))
}

// doubled embeds a built-in.
type doubled struct {
	aggregate.Mergeable[int, aggregate.Word, int]
}

func (d doubled) Result(acc *aggregate.Word) int { return 2 * d.Mergeable.Result(acc) }

func TestWrappersAreNotCombined(t *testing.T) {
	sum := aggregate.Sum[int]()
	require.False(t, combines(t, aggregate.Field(func(v int) int { return v * v }, sum), 1, 2, 3))
	require.False(t, combines(t, doubled{sum}, 1, 2, 3))
}
