package main

import (
	"strings"
	"testing"
)

// Benchmark runs each row's contestants. An op is one of the row's: an event, as a rule.
func Benchmark(b *testing.B) {
	for _, r := range allRows() {
		b.Run(strings.ReplaceAll(r.id, "/", "_"), func(b *testing.B) {
			m, err := r.setUp()
			defer m.close()
			if err != nil {
				b.Fatal(err)
			}
			for _, c := range m.contestants() {
				b.Run(c.name, c.benchmark)
			}
		})
	}
}

func (c *contestant) benchmark(b *testing.B) {
	ops := 0
	for b.Loop() {
		if c.prepare != nil {
			b.StopTimer()
			c.prepare()
			b.StartTimer()
		}
		ops += c.step()
	}
	if c.figure != nil {
		b.ReportMetric(c.figure(), "ns/op")
	} else {
		b.ReportMetric(float64(b.Elapsed())/float64(ops), "ns/op")
	}
}

// TestContestantsAgree runs the checks that precede measuring, on the rows with small inputs.
func TestContestantsAgree(t *testing.T) {
	for _, r := range allRows() {
		if r.optional && !isSweepSample(r.id) || strings.Contains(r.id, "1M") || strings.Contains(r.id, "uncached") {
			continue
		}
		t.Run(r.id, func(t *testing.T) {
			m, err := r.setUp()
			defer m.close()
			if err != nil {
				t.Fatal(err)
			}
		})
	}
}

// isSweepSample picks a cell for each of the sweep's rivals and windows.
func isSweepSample(id string) bool {
	return strings.HasPrefix(id, "sweep/") && (strings.HasSuffix(id, "/1000/64") || strings.HasSuffix(id, "/10/3/64"))
}
