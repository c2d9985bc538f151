// Package report writes a page of HTML that needs no other file.
package report

import (
	"bytes"
	_ "embed"
	"html/template"
	"io"
	"math"
	"os"
	"slices"

	"github.com/go-analyze/charts"

	"github.com/sash/sash/cmd/loadgen/internal/console"
)

// Page is a report. Its strings are text, never markup.
type Page struct {
	Title    string
	Sections []Section
}

// Section is a part of a page. Any of its fields may be empty.
type Section struct {
	Title  string
	Facts  []console.Fact
	Table  [][]string // the first row is its head
	Charts []Chart
}

// Chart is lines over evenly spaced labels.
type Chart struct {
	Title, XTitle string
	Labels        []string
	Series        []Series
	// Format writes a value on the vertical axis.
	Format func(float64) string
	// FromZero starts that axis at zero.
	FromZero bool
	// Logarithmic gives it a line at each power of ten, from 1 up.
	Logarithmic bool
}

// Series is one line, with a value for each label. One that is not finite is a gap.
type Series struct {
	Name   string
	Values []float64
}

//go:embed page.html
var pageSource string

// colors stay apart under the common kinds of colour blindness.
var colors = []string{"#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#555555", "#882255"}

// MaxSeries is how many lines a chart can tell apart.
const MaxSeries = 8

// CheckPath returns an error if a page cannot go to path, so that long work
// need not end with that news. An empty path asks for no page.
func CheckPath(path string) error {
	if path == "" {
		return nil
	}
	_, absent := os.Lstat(path)
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE, 0o666)
	if err != nil {
		return err
	}
	if err := file.Close(); err != nil || absent == nil {
		return err
	}
	return os.Remove(path)
}

// WriteFile writes the page to a file, which a failure to draw leaves alone.
func (p Page) WriteFile(path string) error {
	var page bytes.Buffer
	if err := p.write(&page); err != nil {
		return err
	}
	return os.WriteFile(path, page.Bytes(), 0o666)
}

func (p Page) write(w io.Writer) error {
	page, err := template.New("page").Funcs(template.FuncMap{
		"svg":   Chart.svg,
		"text":  console.Text,
		"color": func(i int) string { return colors[i%len(colors)] },
	}).Parse(pageSource)
	if err != nil {
		return err
	}
	return page.Execute(w, p)
}

// svg draws the chart, or returns "" if it has no value. The page writes the
// title and the legend, so no text of a user's reaches the drawing.
func (c Chart) svg() (template.HTML, error) {
	var data [][]float64
	low, high := math.Inf(1), math.Inf(-1)
	for _, series := range c.Series {
		values := slices.Clone(series.Values)
		for i, v := range values {
			// The library needs room above a value to pad the axis.
			if math.IsNaN(v) || math.Abs(v) > 1e300 {
				values[i] = charts.GetNullValue()
				continue
			}
			if c.Logarithmic {
				values[i] = math.Log10(max(v, 1))
			}
			low, high = min(low, values[i]), max(high, values[i])
		}
		data = append(data, values)
	}
	if low > high {
		return "", nil
	}
	var palette []charts.Color
	for _, color := range colors {
		palette = append(palette, charts.ColorFromHex(color))
	}
	option := charts.NewLineChartOptionWithData(data)
	option.Theme = charts.GetTheme(charts.ThemeLight).WithSeriesColors(palette)
	option.Padding = charts.NewBox(10, 15, 30, 10)
	option.LineStrokeWidth = 1.5
	option.Symbol = charts.Symbol{Shape: charts.SymbolDot, Size: 2} // or a value between gaps would not show
	font := charts.FontStyle{FontSize: 10}
	option.XAxis = charts.XAxisOption{Title: c.XTitle, Labels: c.Labels, LabelFontStyle: font, TitleFontStyle: font, BoundaryGap: new(len(c.Labels) < 3)}
	if len(c.Labels) > 8 {
		option.XAxis.LabelCount = 5
	}
	option.YAxis = []charts.YAxisOption{c.yAxis(low, high)}
	option.YAxis[0].LabelFontStyle = font
	painter := charts.NewPainter(charts.PainterOptions{OutputFormat: charts.ChartOutputSVG, Width: 880, Height: 300})
	if err := painter.LineChart(option); err != nil {
		return "", err
	}
	svg, err := painter.Bytes()
	return template.HTML(svg), err
}

func (c Chart) yAxis(low, high float64) charts.YAxisOption {
	axis := charts.YAxisOption{ValueFormatter: c.Format, PreferNiceIntervals: new(true)}
	switch {
	case c.Logarithmic:
		low, high = math.Floor(low), math.Floor(high)+1
		axis = charts.YAxisOption{Min: &low, Max: &high, LabelCount: int(high-low) + 1,
			ValueFormatter: func(power float64) string { return c.Format(math.Round(math.Pow(10, power))) }}
	case c.FromZero:
		axis.Min = new(0.0)
	}
	return axis
}
