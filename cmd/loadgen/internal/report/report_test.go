package report

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAnyValuesCanBePlotted(t *testing.T) {
	nan := math.NaN()
	for _, values := range [][]float64{
		{0}, {5, 5, 5}, {-3, -1}, {-1, 1}, {nan, 2, nan}, {1e-12, 2e-12}, {5e-324, 0}, {1e18, 1e18 + 256}, {-1e299, 1e299}, {1, math.MaxFloat64},
		{nan}, {math.Inf(-1)}, {},
	} {
		for _, chart := range []Chart{{}, {FromZero: true}, {Logarithmic: true}} {
			chart.Labels, chart.Series, chart.Format = make([]string, len(values)), []Series{{Values: values}}, func(f float64) string { return fmt.Sprint(f) }
			var page strings.Builder
			require.NoError(t, Page{Sections: []Section{{Charts: []Chart{chart}}}}.write(&page), values)
			assert.Regexp(t, "<svg|no number to plot", page.String(), values)
			assert.NotRegexp(t, `NaN|Inf|[ "]-\d{5,} `, page.String(), values)
		}
	}
}

func TestCheckPathLeavesNoTrace(t *testing.T) {
	dir := t.TempDir()
	require.Error(t, CheckPath(filepath.Join(dir, "absent", "page.html")))
	require.NoError(t, CheckPath(filepath.Join(dir, "new.html")))
	assert.NoFileExists(t, filepath.Join(dir, "new.html"))

	old := filepath.Join(dir, "old.html")
	require.NoError(t, os.WriteFile(old, []byte("old"), 0o666))
	require.NoError(t, CheckPath(old))
	kept, err := os.ReadFile(old)
	require.NoError(t, err)
	assert.Equal(t, "old", string(kept))
}
