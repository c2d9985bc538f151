package main

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"strconv"
	"time"

	"github.com/spf13/pflag"
)

const sampleHelp = `Sample writes made-up requests as CSV, for trying loadgen replay.

The columns are time, route, status and ms. There are 1,000 routes, some far busier
than others, and 1,000 rows a second, of which one in a hundred is up to 2s late.

Usage:
  loadgen sample [flags] > requests.csv
`

func (c command) sample(ctx context.Context, args []string) error {
	var rows int64
	flags := pflag.NewFlagSet("sample", pflag.ContinueOnError)
	define(flags, &rows, "rows", "1M", parseCount, "write `N` rows")
	if err := c.parse(flags, sampleHelp, args); err != nil {
		return err
	}
	if flags.NArg() > 0 {
		return usageError{fmt.Errorf("sample takes no argument %q: it writes to standard output", flags.Arg(0))}
	}
	if rows < 0 {
		return usageError{fmt.Errorf("--rows %d is below 0", rows)}
	}
	return writeSample(ctx, c.stdout, rows)
}

// writeSample writes the same rows on every call.
func writeSample(ctx context.Context, w io.Writer, rows int64) error {
	random := rand.New(rand.NewPCG(5, 6))
	routes := rand.NewZipf(random, 1.1, 1, 999)
	start := time.Date(2025, time.March, 1, 0, 0, 0, 0, time.UTC)
	out := bufio.NewWriterSize(w, 64<<10)
	_, err := out.WriteString("time,route,status,ms\n")
	for i := int64(0); i < rows && err == nil; i++ {
		if i%1024 == 0 && ctx.Err() != nil {
			err = errInterrupted
		}
		at := start.Add(time.Duration(i) * time.Millisecond)
		if random.IntN(100) == 0 {
			at = at.Add(-time.Duration(random.Int64N(min(i, 2000)+1)) * time.Millisecond)
		}
		route, status := routes.Uint64(), ",200,"
		if random.IntN(50) == 0 {
			status = ",500,"
		}
		tide := math.Sin(float64(i)/1e5 + float64(route))
		ms := math.Exp(3 + float64(route%5)/3 + tide/4 + random.NormFloat64()/2)

		line := at.AppendFormat(out.AvailableBuffer(), "2006-01-02T15:04:05.000Z")
		line = strconv.AppendUint(append(line, ",/api/"...), route, 10)
		line = strconv.AppendFloat(append(line, status...), ms, 'f', 2, 64)
		if _, err := out.Write(append(line, '\n')); err != nil {
			return err
		}
	}
	return cmp.Or(out.Flush(), err)
}
