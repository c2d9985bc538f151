package quantile

import (
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func TestBucketsKeepOrderAndStayNearTheirValues(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		a, b := rapid.Float64().Draw(t, "a"), rapid.Float64().Draw(t, "b")
		require.LessOrEqual(t, Of(min(a, b)), Of(max(a, b)))
		require.InDelta(t, a, Of(a).Value(), max(math.Abs(a), 0x1p-1022)/128)
		require.Equal(t, Of(a), Of(Of(a).Value()))
	})
}

// Most values share a few octaves, so that whole vectors find their pages. The
// others collide with those in the table of recent pages, or are no numbers.
func TestAddAndMergeMatchAMap(t *testing.T) {
	odd := []float64{
		0, math.Copysign(0, -1), math.Inf(1), math.Inf(-1), math.NaN(), math.MaxFloat64, -math.MaxFloat64, 5e-324,
		math.Float64frombits(math.MaxUint64), math.Float64frombits(math.MaxInt64), math.Float64frombits(0x7ff<<52 + 1),
	}
	var table, total Table
	rapid.Check(t, func(t *rapid.T) {
		random := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
		scale, oneIn := rapid.IntRange(-1080, 1023).Draw(t, "scale"), rapid.SampledFrom([]int{2, 40, 5000}).Draw(t, "one odd in")
		want := map[Bucket]uint64{}
		total.Reset()
		for range 3 {
			values := make([]float64, random.IntN(900))
			for i := range values {
				switch values[i] = math.Ldexp(random.NormFloat64(), scale); random.IntN(2 * oneIn) {
				case 0:
					values[i] = odd[random.IntN(len(odd))]
				case 1:
					values[i] = math.Float64frombits(random.Uint64())
				}
				want[Of(values[i])]++
			}
			table.Reset()
			Add(&table, values)
			total.Merge(&table)
		}
		require.Equal(t, want, maps.Collect(total.All()))
	})
}

func TestEachWayToAddAPageAgrees(t *testing.T) {
	for _, add := range append(pageAdders(), addPagePortable) {
		var to, from, want [PageSize]uint64
		for i := range to {
			to[i], from[i] = rand.Uint64(), rand.Uint64()
			want[i] = to[i] + from[i]
		}
		add(&to, &from)
		require.Equal(t, want, to)
	}
}

func TestSelectFollowsASlidingWindow(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var table Table
		var held []Bucket
		spread := rapid.SampledFrom([]int{3, 40, 400}).Draw(t, "spread")
		for _, b := range rapid.SliceOfN(rapid.IntRange(-spread, spread), 1, 200).Draw(t, "buckets") {
			switch rapid.IntRange(0, 5).Draw(t, "way in") {
			case 0:
				Add(&table, []float64{Bucket(b).Value()})
			case 1:
				var other Table
				other.Adjust(Bucket(b), 1)
				table.Merge(&other)
			default:
				table.Adjust(Bucket(b), 1)
			}
			if held = append(held, Bucket(b)); len(held) > 20 {
				require.EqualValues(t, -1, table.Adjust(held[0], -1))
				held = held[1:]
			}
			rank := rapid.IntRange(1, len(held)).Draw(t, "rank")
			require.Equal(t, slices.Sorted(slices.Values(held))[rank-1], table.Select(uint64(rank), uint64(len(held))))
		}
	})
}
