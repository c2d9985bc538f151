package load

import (
	"fmt"
	"strconv"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/sash/sash/cmd/loadgen/internal/console"
)

// Outcome is what a run measured. docs/loadgen.md defines each field.
type Outcome struct {
	Config

	Seconds          float64 `json:"seconds"`
	Events           int64   `json:"events"`
	EventsPerSecond  float64 `json:"events_per_second"`
	Results          int64   `json:"results"`
	ResultsPerSecond float64 `json:"results_per_second"`
	Refused          int64   `json:"refused"`
	Late             int64   `json:"late"`
	Unsent           int64   `json:"unsent"`
	Ceiling          float64 `json:"generator_events_per_second"`

	SendLatency   *Latency `json:"send_latency"`
	ResultLatency *Latency `json:"result_latency"`

	Allocs         uint64        `json:"allocs"`
	AllocsPerEvent float64       `json:"allocs_per_event"`
	GCCycles       uint32        `json:"gc_cycles"`
	GCPauseTotal   time.Duration `json:"gc_pause_total_ns"`
	GCPauseMax     time.Duration `json:"gc_pause_max_ns"`
	PeakHeap       uint64        `json:"peak_heap_bytes"`

	Interrupted bool   `json:"interrupted"`
	Verified    bool   `json:"verified"`
	Mismatch    string `json:"mismatch,omitempty"`

	timeline []sample
}

// Facts returns the outcome for a person to read.
func (o Outcome) Facts() (facts []console.Fact) {
	add := func(name, value string) { facts = append(facts, console.Fact{Name: name, Value: value}) }
	add("window", fmt.Sprintf("%v, %v, over %s (%s, %s)", o.Window, o.Agg, plural(o.Keys, "key"), o.KeyType, o.Distribution))
	add("load", o.describeLoad())
	add("events", fmt.Sprintf("%s a second (%s in %.2fs)", console.Short(o.EventsPerSecond), console.Count(o.Events), o.Seconds))
	add("results", fmt.Sprintf("%s a second (%s with the partial ones)", console.Short(o.ResultsPerSecond), console.Count(o.Results)))
	if o.openLoop() {
		add("rate", o.verdict())
	}
	if o.SendLatency != nil {
		add("send latency", o.SendLatency.String())
	}
	if o.ResultLatency != nil {
		add("result latency", o.ResultLatency.String())
	}
	add("refused", console.Count(o.Refused))
	if o.eventTime() {
		add("late", console.Count(o.Late))
	}
	add("allocations", fmt.Sprintf("%v an event (%d after warm-up)", o.AllocsPerEvent, o.Allocs))
	add("GC", fmt.Sprintf("%s, paused %s in all and %s at most", plural(int64(o.GCCycles), "cycle"), console.Duration(o.GCPauseTotal), console.Duration(o.GCPauseMax)))
	add("peak heap", humanize.IBytes(o.PeakHeap))
	add("generator", console.Short(o.Ceiling)+" events a second with no pipeline behind it")
	if o.Interrupted {
		add("interrupted", "the figures are for the part that ran")
	}
	add("verified", o.verification())
	return facts
}

func (o Outcome) describeLoad() string {
	load := "closed loop"
	if o.openLoop() {
		load = "open loop at " + console.Short(float64(o.Rate)) + " a second"
	}
	if o.Burst > 1 {
		load += " in bursts of " + console.Count(o.Burst)
	}
	if o.eventTime() {
		load += fmt.Sprintf(", %.4g%% out of order with a lag of %v", 100*o.Disorder, o.Lag)
	}
	return fmt.Sprintf("%s, %s, %s, batch %d", load, plural(o.Producers, "producer"), plural(o.Shards, "shard"), o.Batch)
}

func (o Outcome) verdict() string {
	switch {
	case o.Unsent > 0:
		return "NOT held: " + plural(o.Unsent, "event") + " due but never sent"
	case o.Refused > 0:
		return "NOT held: " + plural(o.Refused, "event") + " refused"
	}
	return "held"
}

func (o Outcome) verification() string {
	if o.Verified {
		return "yes"
	}
	return "NO: " + o.Mismatch
}

func (l *Latency) String() string {
	return fmt.Sprintf("p50 %s  p99 %s  p99.9 %s  max %s", console.Duration(l.P50), console.Duration(l.P99), console.Duration(l.P999), console.Duration(l.Max))
}

func plural(n int64, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return console.Count(n) + " " + noun
}

// Table returns a head, and a row for each run of a sweep.
func (s Sweep) Table(outcomes []Outcome) [][]string {
	var head []string
	for _, axis := range s.varying() {
		head = append(head, axis.name)
	}
	table := [][]string{append(head, "events/s", "results/s", "send p99", "result p99", "unsent", "refused", "allocs/event", "peak heap", "verified")}
	for _, o := range outcomes {
		var row []string
		for _, axis := range s.varying() {
			row = append(row, console.Count(*axis.field(&o.Config)))
		}
		table = append(table, append(row, console.Short(o.EventsPerSecond), console.Short(o.ResultsPerSecond), p99(o.SendLatency), p99(o.ResultLatency),
			console.Count(o.Unsent), console.Count(o.Refused), strconv.FormatFloat(o.AllocsPerEvent, 'f', -1, 64), humanize.IBytes(o.PeakHeap), o.verification()))
	}
	return table
}

func p99(l *Latency) string {
	if l == nil {
		return "-"
	}
	return console.Duration(l.P99)
}
