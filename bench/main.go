// Command bench measures Sash beside hand-written Go and other libraries.
//
//	go run . [--json] [--chart FILE] [ID-PREFIX…]
//
// The same workloads run as `go test -bench .`, for benchstat and pprof.
package main

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"runtime/debug"
	"slices"
	"strings"
)

func allRows() []row {
	return slices.Concat(countRows(), keyedRows(), wheelRows(), pipelineRows(), quantileRows(), rollingRows(), streamRows(), sweepRows(), largeRows())
}

func main() {
	asJSON := flag.Bool("json", false, "print one JSON object a row")
	chart := flag.String("chart", "", "draw the ratios as SVG in this `file`")
	flag.Parse()
	if err := run(flag.Args(), *asJSON, *chart); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(prefixes []string, asJSON bool, chart string) error {
	rows, err := choose(prefixes)
	if err != nil {
		return err
	}
	if !asJSON {
		fmt.Print(tableHeader)
	}
	var results []result
	for _, row := range rows {
		r, err := row.measure()
		if err != nil {
			return fmt.Errorf("%s: %w", row.id, err)
		}
		if !asJSON {
			fmt.Println(r.tableRow())
		} else if err := json.NewEncoder(os.Stdout).Encode(r); err != nil {
			return err
		}
		results = append(results, r)
		debug.FreeOSMemory() // so that one row's garbage is not collected in the next one's time
	}
	if chart != "" {
		return writeChart(chart, rows, results)
	}
	return nil
}

// choose returns the rows whose ids start with one of prefixes, or without any
// prefix those that are not optional.
func choose(prefixes []string) ([]row, error) {
	rows := allRows()
	for _, prefix := range prefixes {
		if !slices.ContainsFunc(rows, func(r row) bool { return strings.HasPrefix(r.id, prefix) }) {
			return nil, fmt.Errorf("no row's id starts with %q", prefix)
		}
	}
	return slices.DeleteFunc(rows, func(r row) bool {
		if len(prefixes) == 0 {
			return r.optional
		}
		return !slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(r.id, prefix) })
	}), nil
}
