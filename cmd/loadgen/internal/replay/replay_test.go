package replay

import (
	"encoding/json"
	"strconv"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sash/sash/cmd/loadgen/internal/cell"
	"github.com/sash/sash/cmd/loadgen/internal/measure"
	"github.com/sash/sash/cmd/loadgen/internal/records"
	"github.com/sash/sash/internal/testkit"
	"github.com/sash/sash/window"
)

var sums = Options{Window: window.TumblingDuration(time.Second), Agg: measure.List{{Name: "sum", Op: measure.Sum}}, Key: "k", Value: "v", Time: "t"}

func sumOf(key string, second int, sum float64) *result {
	end := window.Time(second) * window.Time(time.Second)
	return &result{Key: key, Start: end.Add(-time.Second), End: end, Value: []measure.Field{{Number: cell.FromFloat(sum)}}}
}

func TestATableIsAlignedAndKeepsKeysAsText(t *testing.T) {
	table := newTable(sums)
	text := table.appendResult(table.appendResult(nil, sumOf("a", 1, 0.30000000000000004)), sumOf("\x1b[2J", 2, 1234.5))
	assert.Equal(t, `start                 end                   partial            sum  key
1970-01-01T00:00:00Z  1970-01-01T00:00:01Z  no                 0.3  a
1970-01-01T00:00:01Z  1970-01-01T00:00:02Z  no              1234.5  \x1b[2J
`, string(text))
}

func FuzzResultsAreJSON(f *testing.F) {
	f.Add("a\"\\\n\u2028", 1e21)
	f.Fuzz(func(t *testing.T, key string, sum float64) {
		if !utf8.ValidString(key) || !cell.FromFloat(sum).Finite() {
			t.Skip()
		}
		var got struct {
			Key string
			Sum float64
		}
		require.NoError(t, json.Unmarshal(newJSONLines(sums).appendResult(nil, sumOf(key, 1, sum)), &got))
		require.Equal(t, key, got.Key)
		require.Equal(t, sum, got.Sum)
	})
}

func TestRowsAndResultsAllocateNothing(t *testing.T) {
	p, format, line := newParser(sums), newJSONLines(sums), sumOf("a", 1, 2.5)
	rows := []records.Row{{Cells: [...]string{"Zürich", "12.5", "2024-01-31T15:04:05.123Z"}}, {Cells: [...]string{"b", "-7", "2024-01-31 15:05:00"}}}
	var text []byte
	var err error
	testkit.NoAllocs(t, func() {
		err = p.parse(rows)
		text = format.appendResult(text[:0], line)
	})
	require.NoError(t, err)
}

func TestPlotsKeepTheBusiestKeysInBoundedMemory(t *testing.T) {
	const seconds = 3 * trackedKeys
	p := newPlots(sums)
	p.add(sumOf("busy", 1000, 1000), 10) // shards deliver in any order
	for second := range seconds {
		p.add(sumOf(strconv.Itoa(second), second, 0), 1)
		if second != 1000 {
			p.add(sumOf("busy", second, float64(second)), 10)
		}
	}
	assert.LessOrEqual(t, len(p.traces), trackedKeys)
	chart := p.page(sums, Summary{}).Sections[1].Charts[0]
	require.LessOrEqual(t, len(chart.Labels), plotPoints)
	require.Equal(t, "busy", chart.Series[0].Name)
	// A whole point holds 32 windows, whose sums are the seconds at which they end.
	for i := 1; i < len(chart.Labels)-1; i++ {
		at, err := time.Parse(time.TimeOnly, chart.Labels[i])
		require.NoError(t, err)
		assert.InDelta(t, float64(at.Hour()*3600+at.Minute()*60+at.Second())+15.5, chart.Series[0].Values[i], 1e-9)
	}
}
