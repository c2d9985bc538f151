package main

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
)

type result struct {
	ID        string             `json:"id"`
	Case      string             `json:"case"` // the worst of the row's heats
	Ns        float64            `json:"ns"`
	Spread    float64            `json:"spread"`
	Against   string             `json:"against"`
	AgainstNs float64            `json:"against_ns"`
	Allocs    float64            `json:"allocs"`
	Target    string             `json:"target,omitempty"`
	Met       *bool              `json:"met,omitempty"`
	Others    map[string]float64 `json:"others_ns,omitempty"`
	Figures   map[string]float64 `json:"figures,omitempty"`
}

func (r row) result(m *match) result {
	worst := slices.MaxFunc(m.heats, func(a, b heat) int {
		return cmp.Compare(a.sash.median()/a.rival.median(), b.sash.median()/b.rival.median())
	})
	out := result{
		ID: r.id, Case: worst.sash.name, Ns: worst.sash.median(), Spread: worst.sash.spread(),
		Against: worst.rival.name, AgainstNs: worst.rival.median(), Others: map[string]float64{}, Figures: m.figures,
	}
	for _, h := range m.heats {
		// Four places hide what the runtime itself allocates now and then.
		out.Allocs = max(out.Allocs, math.Round(1e4*float64(h.sash.mallocs)/float64(h.sash.done))/1e4)
	}
	for _, peer := range m.peers {
		out.Others[peer.name] = peer.median()
	}
	switch {
	case r.loops > 0:
		out.Target, out.Met = fmt.Sprintf("≤ %g loop", r.loops), new(out.Ns <= r.loops*out.AgainstNs)
	case r.limit > 0:
		out.Target, out.Met = "≤ "+r.limit.String(), new(out.Ns <= float64(r.limit))
	case r.behind > 0:
		out.Target, out.Met = fmt.Sprintf("≤ %g ns behind", r.behind), new(out.Ns <= out.AgainstNs+r.behind)
	case r.speedup > 0:
		out.Target, out.Met = fmt.Sprintf("%.2g×", r.speedup), new(out.Ns*r.speedup <= out.AgainstNs)
	}
	return out
}

const tableHeader = `| Row | Worst case | ns | Spread | Against | ns | Ratio | Target | Allocs | Also |
|---|---|--:|--:|---|--:|--:|---|--:|---|
`

func (r result) tableRow() string {
	ratio, target := round(r.AgainstNs/r.Ns)+"×", r.Target
	if r.Against == loopName {
		ratio = round(r.Ns/r.AgainstNs) + " loop"
	}
	if r.Met != nil && !*r.Met {
		target += " **missed**"
	}
	var also []string
	for _, name := range slices.Sorted(maps.Keys(r.Others)) {
		also = append(also, name+" "+round(r.Others[name])+" ns")
	}
	for _, name := range slices.Sorted(maps.Keys(r.Figures)) {
		also = append(also, name+" "+round(r.Figures[name]))
	}
	return fmt.Sprintf("| `%s` | %s | %s | %.0f%% | %s | %s | %s | %s | %g | %s |",
		r.ID, r.Case, round(r.Ns), 100*r.Spread, r.Against, round(r.AgainstNs), ratio, target, r.Allocs, strings.Join(also, "; "))
}

func round(x float64) string {
	if x >= 100 {
		return fmt.Sprintf("%.0f", x)
	}
	return fmt.Sprintf("%.3g", x)
}
