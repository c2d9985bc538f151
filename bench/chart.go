package main

import (
	"fmt"
	"math"
	"os"
	"slices"
	"strings"

	"github.com/go-analyze/charts"
)

// writeChart draws, as SVG, how many times as fast Sash is as each row's rival.
// Rows that are measured in loops or against Sash itself have no place in it.
func writeChart(path string, rows []row, results []result) error {
	var labels []string
	var ratios []float64
	for i, r := range slices.Backward(results) {
		if rows[i].speedup > 1 {
			labels = append(labels, r.ID+strings.Repeat("\u00a0", 5)) // room for a viewer's wider font
			ratios = append(ratios, math.Log2(r.AgainstNs/r.Ns))
		}
	}
	if len(ratios) == 0 {
		return fmt.Errorf("none of the rows has a rival to chart in %s", path)
	}
	times := func(log float64) string { return round(math.Exp2(log)) + "×" }
	most := math.Ceil(slices.Max(ratios) + 0.3)
	option := charts.NewBarChartOptionWithData([][]float64{ratios})
	option.Horizontal, option.Title.Text, option.CategoryAxis.Labels = true, "Times as fast as each row's rival (logarithmic)", labels
	option.ValueAxis = []charts.ValueAxisOption{{Min: new(0.0), Max: &most, LabelCount: int(most) + 1, ValueFormatter: times}}
	option.SeriesList[0].Label = charts.SeriesLabel{Show: new(true), ValueFormatter: times}
	painter := charts.NewPainter(charts.PainterOptions{OutputFormat: charts.ChartOutputSVG, Width: 860, Height: 110 + 30*len(ratios)})
	if err := painter.BarChart(option); err != nil {
		return err
	}
	svg, err := painter.Bytes()
	if err != nil {
		return err
	}
	return os.WriteFile(path, svg, 0o644)
}
