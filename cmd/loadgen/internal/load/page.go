package load

import (
	"fmt"
	"math"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/sash/sash/cmd/loadgen/internal/console"
	"github.com/sash/sash/cmd/loadgen/internal/report"
)

// Page returns the report on the runs of s, or on the first of them.
func (s Sweep) Page(outcomes []Outcome) report.Page {
	page := report.Page{Title: fmt.Sprintf("Load on window %v", s.Base.Window)}
	machine := console.Fact{Name: "machine", Value: fmt.Sprintf("%s on %s/%s, GOMAXPROCS %d", runtime.Version(), runtime.GOOS, runtime.GOARCH, runtime.GOMAXPROCS(0))}
	axes := s.varying()
	if len(axes) > 0 {
		page.Sections = append(page.Sections, report.Section{Title: "Sweep", Table: s.Table(outcomes), Charts: sweepCharts(axes, outcomes)})
	}
	for _, o := range outcomes {
		page.Sections = append(page.Sections, report.Section{Title: label(axes, o), Facts: append(o.Facts(), machine), Charts: o.charts()})
	}
	return page
}

// label names a run by its place on the axes.
func label(axes []axis, o Outcome) string {
	var parts []string
	for _, axis := range axes {
		parts = append(parts, axis.name+" "+console.Count(*axis.field(&o.Config)))
	}
	return strings.Join(parts, ", ")
}

// sweepCharts plots along the last axis, with a line for each place on the others.
func sweepCharts(axes []axis, outcomes []Outcome) (charts []report.Chart) {
	others, along := axes[:len(axes)-1], axes[len(axes)-1]
	var labels []string
	for _, value := range along.values {
		labels = append(labels, console.Count(value))
	}
	for _, curve := range []struct {
		title  string
		format func(float64) string
		log    bool
		value  func(Outcome) float64
	}{
		{"Events a second", console.Short, false, func(o Outcome) float64 { return o.EventsPerSecond }},
		{"Send latency, p99", formatNanos, true, func(o Outcome) float64 { return o.SendLatency.p99OrGap() }},
		{"Result latency, p99", formatNanos, true, func(o Outcome) float64 { return o.ResultLatency.p99OrGap() }},
	} {
		if !slices.ContainsFunc(outcomes, func(o Outcome) bool { return !math.IsNaN(curve.value(o)) }) {
			continue
		}
		var lines []report.Series
		for runs := range slices.Chunk(outcomes, len(labels)) {
			line := report.Series{Name: label(others, runs[0]), Values: slices.Repeat([]float64{math.NaN()}, len(labels))}
			for i, o := range runs {
				line.Values[i] = curve.value(o)
			}
			lines = append(lines, line)
		}
		for some := range slices.Chunk(lines, report.MaxSeries) {
			charts = append(charts, report.Chart{Title: curve.title, XTitle: along.name, Labels: labels, Series: some, Format: curve.format, FromZero: true, Logarithmic: curve.log})
		}
	}
	return charts
}

func (l *Latency) p99OrGap() float64 {
	if l == nil {
		return math.NaN()
	}
	return float64(l.P99)
}

func formatNanos(nanos float64) string { return console.Duration(time.Duration(nanos)) }

func (o Outcome) charts() []report.Chart {
	throughput := report.Chart{Title: "Throughput, a second", XTitle: "time into the run", Format: console.Short, FromZero: true,
		Series: []report.Series{{Name: "events offered"}, {Name: "results"}}}
	for i, s := range o.timeline[1:] {
		before := o.timeline[i]
		seconds := (s.at - before.at).Seconds()
		throughput.Labels = append(throughput.Labels, console.Duration(s.at))
		for j, count := range []int64{s.offered - before.offered, s.results - before.results} {
			throughput.Series[j].Values = append(throughput.Series[j].Values, float64(count)/seconds)
		}
	}
	latency := report.Chart{Title: "Latency by percentile", Format: formatNanos, Logarithmic: true}
	for _, percentile := range curvePercentiles[:len(curvePercentiles)-1] {
		latency.Labels = append(latency.Labels, "p"+strconv.FormatFloat(percentile, 'f', -1, 64))
	}
	latency.Labels = append(latency.Labels, "max")
	for i, l := range []*Latency{o.SendLatency, o.ResultLatency} {
		if l != nil {
			latency.Series = append(latency.Series, report.Series{Name: [...]string{"send", "result"}[i], Values: l.curve})
		}
	}
	return []report.Chart{throughput, latency}
}
