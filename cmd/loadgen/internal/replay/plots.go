package replay

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/sash/sash/cmd/loadgen/internal/cell"
	"github.com/sash/sash/cmd/loadgen/internal/console"
	"github.com/sash/sash/cmd/loadgen/internal/measure"
	"github.com/sash/sash/cmd/loadgen/internal/report"
	"github.com/sash/sash/window"
)

const (
	plottedKeys = 5
	// trackedKeys bounds the keys whose results are kept. When there are more,
	// the less busy half go.
	trackedKeys = 2048
	// plotPoints bounds the points of a line.
	plotPoints = 300
)

// plots keeps an outline of the results, in bounded memory.
type plots struct {
	agg    measure.List
	step   int64 // from one point to the next: a slide, doubled as often as need be
	origin int64 // a window's end, which the points are counted from
	first  int64 // the lowest and highest point in use
	last   int64
	traces map[string]*trace

	pruned   bool // some keys have been dropped
	averaged bool // some point stands for several windows
}

// trace is one key's line for each aggregate.
type trace struct {
	key    string
	events int64 // summed over its windows
	points map[int64][]mean
}

type mean struct{ sum, count float64 }

func newPlots(o Options) *plots {
	step, _ := o.Window.Duration()
	switch o.Window.Kind() {
	case window.KindCount:
		_, slide := o.Window.Count()
		step = time.Duration(slide)
	case window.KindDuration:
		_, step = o.Window.Duration()
	}
	return &plots{agg: o.Agg, step: int64(step), traces: map[string]*trace{}}
}

// add takes a result whose window holds that many events.
func (p *plots) add(r *result, events int64) {
	if len(p.traces) == 0 {
		p.origin = int64(r.End)
	}
	t := p.traces[r.Key]
	if t == nil {
		if len(p.traces) == trackedKeys {
			for _, quiet := range p.busiest()[trackedKeys/2:] {
				delete(p.traces, quiet.key)
			}
			p.pruned = true
		}
		t = &trace{key: strings.Clone(r.Key), points: map[int64][]mean{}}
		p.traces[t.key] = t
	}
	t.events += events
	at := int64(math.Floor((float64(r.End)-float64(p.origin))/float64(p.step) + 1e-3)) // floats cannot overflow, but round
	for p.first, p.last = min(p.first, at), max(p.last, at); p.last-p.first >= plotPoints; at >>= 1 {
		p.coarsen()
	}
	point := t.point(at, len(p.agg))
	for i, field := range r.Value {
		if field.Number.Kind != cell.None && field.Number.Finite() {
			point[i].sum += field.Number.Float()
			point[i].count++
			p.averaged = p.averaged || point[i].count > 1
		}
	}
}

func (t *trace) point(at int64, columns int) []mean {
	if t.points[at] == nil {
		t.points[at] = make([]mean, columns)
	}
	return t.points[at]
}

// coarsen joins the points in pairs.
func (p *plots) coarsen() {
	p.step, p.first, p.last, p.averaged = p.step*2, p.first>>1, p.last>>1, true
	for _, t := range p.traces {
		fine := t.points
		t.points = map[int64][]mean{}
		for at, means := range fine {
			point := t.point(at>>1, len(means))
			for i, m := range means {
				point[i] = mean{point[i].sum + m.sum, point[i].count + m.count}
			}
		}
	}
}

func (p *plots) busiest() []*trace {
	return slices.SortedFunc(maps.Values(p.traces), func(a, b *trace) int {
		return cmp.Or(cmp.Compare(b.events, a.events), cmp.Compare(a.key, b.key))
	})
}

func (p *plots) page(o Options, summary Summary) report.Page {
	facts := []console.Fact{{Name: "window", Value: o.Window.String()}}
	for _, column := range []console.Fact{{Name: "key", Value: o.Key}, {Name: "value", Value: o.Value}, {Name: "time", Value: o.Time}} {
		if column.Value != "" {
			facts = append(facts, column)
		}
	}
	page := report.Page{Title: "Replay of " + filepath.Base(o.inputName()), Sections: []report.Section{{Facts: append(facts, summary.Facts()...)}}}
	traces := p.busiest()
	if len(traces) == 0 {
		return page
	}
	section := report.Section{Title: "Results"}
	if len(traces) > plottedKeys {
		traces, section.Title = traces[:plottedKeys], fmt.Sprintf("Results of the %d busiest keys", plottedKeys)
	}
	if p.pruned {
		section.Facts = []console.Fact{{Name: "note", Value: fmt.Sprintf("Of over %d keys only the busier were followed, so a line may lack the windows from when its key was quiet.", trackedKeys)}}
	}
	labels, title := p.axis(o.Window)
	for i, column := range p.agg {
		if column.Op == measure.Concat {
			continue
		}
		chart := report.Chart{Title: column.Name, XTitle: title, Labels: labels, FromZero: column.Op == measure.Count,
			Format: func(f float64) string { return strconv.FormatFloat(f, 'g', 8, 64) }}
		for _, t := range traces {
			chart.Series = append(chart.Series, p.series(t, i, o.Key != ""))
		}
		section.Charts = append(section.Charts, chart)
	}
	page.Sections = append(page.Sections, section)
	return page
}

func (p *plots) series(t *trace, column int, keyed bool) report.Series {
	s := report.Series{Values: slices.Repeat([]float64{math.NaN()}, int(p.last-p.first+1))}
	if keyed {
		s.Name = cmp.Or(t.key, "(empty)")
	}
	for at, means := range t.points {
		s.Values[at-p.first] = means[column].sum / means[column].count
	}
	return s
}

// axis returns labels as short as the span allows, and says the rest in its title.
func (p *plots) axis(spec window.Spec) (labels []string, title string) {
	const day = 24 * time.Hour
	step, first := time.Duration(p.step), window.Time(p.origin+p.first*p.step).Time()
	title, layout := "window's end, UTC, from "+first.Format(time.DateOnly), time.TimeOnly
	switch span := float64(step) * float64(p.last-p.first); {
	case span > float64(30*day):
		layout = time.DateOnly
	case span > float64(day):
		layout = "Jan 2 15:04"
	case step < time.Second:
		layout += ".000"
	}
	label, each := func(end int64) string { return window.Time(end).Time().Format(layout) }, step.String()
	if spec.Kind() == window.KindCount {
		title, each = "window's end, in events of the key", console.Count(p.step)+" events"
		label = func(end int64) string { return console.Count(max(end, 0)) }
	}
	for at := p.first; at <= p.last; at++ {
		labels = append(labels, label(p.origin+at*p.step))
	}
	if p.averaged {
		title += "; a point is the mean of the windows in " + each
	}
	return labels, title
}
