package measure

import (
	"math"
	"math/big"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/sash/sash/aggregate"
	"github.com/sash/sash/cmd/loadgen/internal/cell"
	"github.com/sash/sash/internal/testkit"
)

func text(f Field) string {
	if f.Text != "" || f.Number.Kind == cell.None {
		return f.Text
	}
	return string(f.Number.Append(nil))
}

// compute aggregates cells in two parts, which it then merges.
func compute(t require.TestingT, names string, cut int, cells ...string) string {
	list, err := ParseList(names)
	require.NoError(t, err)
	var values []Value
	for _, c := range cells {
		n, err := (&cell.Numbers{Mark: '.'}).Parse(c)
		require.NoError(t, err)
		values = append(values, Value{Number: n})
	}
	agg := NewFull(list).(aggregate.Mergeable[Value, State, Results])
	var first, second State
	agg.Init(&first)
	agg.Init(&second)
	agg.Add(&first, values[:cut])
	agg.Add(&second, values[cut:])
	agg.Merge(&first, &second)
	results := agg.Result(&first)
	var fields []string
	for i := range list {
		fields = append(fields, text(results.Field(&list[i])))
	}
	return strings.Join(fields, " ")
}

func TestAggregates(t *testing.T) {
	for _, c := range []struct{ list, cells, want string }{
		{"count,sum,min,max,mean", "4 -1.5 2", "3 4.5 -1.5 4 1.5"},
		{"var,std", "1000000001 1000000003 1000000005", "4 2"},
		{"first,last,distinct", "7 12 12.0 1.2e1 3", "7 3 3"},
		{"p0,p50,p100", "100 3 -20", "-20 3 100"},
		{"p1,p99", "1000.5 1000.5", "1000.5 1000.5"},
		{"sum,min,max", "9007199254740993 9007199254740992", "18014398509481985 9007199254740992 9007199254740993"},
		{"sum,max", "9007199254740993 0.25", "9007199254740993.25 9007199254740993"},
		{"sum", "18446744073709551615 18446744073709551615 -1", "36893488147419103229"},
		{"sum", "9007199254740993 1e308", "1e+308"},
		{"sum,min,max,p50", "1 NaN 2", "NaN NaN NaN NaN"},
		{"sum,min,max", "1 +Inf", "+Inf 1 +Inf"},
	} {
		cells := strings.Fields(c.cells)
		for cut := range len(cells) + 1 {
			assert.Equal(t, c.want, compute(t, c.list, cut, cells...), "%s of %s, cut at %d", c.list, c.cells, cut)
		}
	}
}

func TestIntegersStayExact(t *testing.T) {
	integer := rapid.OneOf(rapid.Map(rapid.Int64(), big.NewInt), rapid.Map(rapid.Uint64Min(math.MaxInt64), func(u uint64) *big.Int { return new(big.Int).SetUint64(u) }))
	rapid.Check(t, func(t *rapid.T) {
		values, sum := rapid.SliceOfN(integer, 1, 20).Draw(t, "values"), new(big.Int)
		var cells []string
		for _, v := range values {
			sum.Add(sum, v)
			cells = append(cells, v.String())
		}
		want := []string{sum.String(), slices.MinFunc(values, (*big.Int).Cmp).String(), slices.MaxFunc(values, (*big.Int).Cmp).String()}
		require.Equal(t, strings.Join(want, " "), compute(t, "sum,min,max", rapid.IntRange(0, len(cells)).Draw(t, "cut"), cells...))
	})
}

func TestParseList(t *testing.T) {
	list, err := ParseList(" Sum,p99.9 ,sum")
	require.NoError(t, err)
	assert.Equal(t, List{{Name: "sum", Op: Sum}, {Name: "p99.9", Op: Quantile, rank: 0.999}}, list)
	for _, bad := range []string{"", "sum,", "avg", "p", "p999", "p-1", "p100.5"} {
		_, err := ParseList(bad)
		assert.ErrorContains(t, err, "no aggregate", bad)
	}
	_, err = ParseList("p1,p2,p3,p4,p5,p6,p7,p8,p9,p10,p11,p12,p13,p14,p15,p16,p17")
	assert.ErrorContains(t, err, "over 16 percentiles")
}

func TestFullAllocatesNothingOnceWarm(t *testing.T) {
	list, err := ParseList("sum,var,p50,p99,first,last,distinct")
	require.NoError(t, err)
	agg, state, values := NewFull(list), new(State), []Value{{Number: cell.FromInt(3)}, {Number: cell.FromFloat(0.5)}}
	testkit.NoAllocs(t, func() {
		agg.Init(state)
		agg.Add(state, values)
		agg.Result(state)
	})
}
