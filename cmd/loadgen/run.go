package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"runtime"
	"strconv"
	"time"

	"github.com/spf13/pflag"

	"github.com/sash/sash/cmd/loadgen/internal/console"
	"github.com/sash/sash/cmd/loadgen/internal/load"
	"github.com/sash/sash/cmd/loadgen/internal/measure"
	"github.com/sash/sash/cmd/loadgen/internal/report"
	"github.com/sash/sash/cmd/loadgen/internal/workload"
	"github.com/sash/sash/window"
)

const runHelp = `Loadgen drives a Sash pipeline, and reports its throughput and latency.

Usage:
  loadgen [run] [flags]         generate events, and check the results against them
  loadgen replay [flags] FILE   window recorded events (see loadgen replay --help)
  loadgen sample [flags]        write made-up events, for trying replay

Examples:
  Peak throughput:
    loadgen --window 10s/1s --keys 100k
  Tail latency at a fixed rate:
    loadgen --window 100ms --rate 1M --batch 1 --dist zipf --key-type string
  A sweep, with its curves in a page:
    loadgen --keys 1k,100k,1M --batch 1,64,1024 --duration 1s --report sweep.html
  Where the time goes:
    loadgen --window 1000/7 --cpuprofile cpu.pprof && go tool pprof -top cpu.pprof
`

const windowUsage = "the window's `SPEC`: 1000, 1000/7, 100ms, 10s/1s, session:30s or batch:500/50ms"

const listAdvice = "write one list, as in --agg count,sum"

// runFlags is the command line of loadgen run.
type runFlags struct {
	sweep                          load.Sweep
	cpuProfile, memProfile, report string
	json                           bool
}

func (c command) parseRun(args []string) (f runFlags, err error) {
	flags, base := pflag.NewFlagSet("run", pflag.ContinueOnError), &f.sweep.Base
	halfTheCores := strconv.Itoa(max(1, runtime.GOMAXPROCS(0)/2))
	define(flags, &base.Window, "window", "1s", window.ParseSpec, windowUsage)
	define(flags, &base.Agg, "agg", "sum", measure.ParseList, "a `LIST` of "+measure.Names)
	define(flags, &f.sweep.Keys, "keys", "1000", parseCounts, "`N` keys; a list, here or in --shards, --batch or --rate, runs a sweep")
	define(flags, &base.KeyType, "key-type", "int", oneOf(map[string]load.KeyType{"int": load.IntKeys, "string": load.StringKeys}), "the keys' `TYPE`: int or string")
	define(flags, &base.Distribution, "dist", "uniform", oneOf(map[string]load.Distribution{"uniform": load.Uniform, "zipf": load.Zipf, "hot": load.Hot}),
		"the `SPREAD` of events over keys: uniform, zipf, or hot (nine in ten to one key)")
	define(flags, &base.Producers, "producers", halfTheCores, parseCount, "`N` goroutines send")
	define(flags, &f.sweep.Shards, "shards", halfTheCores, parseCounts, "`N` goroutines own the windows")
	define(flags, &f.sweep.Batch, "batch", "1024", parseCounts, "at most `N` events a call; 1 sends single events")
	define(flags, &f.sweep.Rate, "rate", "0", parseCounts, "`N` events a second, timed from when each is due; 0 sends as fast as it can")
	define(flags, &base.Burst, "burst", "1", parseCount, "with --rate, events fall due `N` at a time")
	flags.BoolVar(&base.Shed, "shed", false, "with --batch 1, have a full shard refuse events instead of waiting")
	flags.Float64Var(&base.Disorder, "disorder", 0, "run in event time, with this `SHARE` of events, from 0 to 1, out of order")
	flags.DurationVar(&base.Lag, "lag", 0, "with --disorder, the watermark's lag `D` (default 100ms)")
	flags.DurationVar(&base.Duration, "duration", 3*time.Second, "send for `D`, in each run")
	flags.StringVar(&f.cpuProfile, "cpuprofile", "", "write a CPU profile to `FILE`")
	flags.StringVar(&f.memProfile, "memprofile", "", "write a heap profile to `FILE`")
	flags.StringVar(&f.report, "report", "", "write a page of plots to `FILE`")
	flags.BoolVar(&f.json, "json", false, "print one JSON object for each run")
	refuseRepeats(flags, "agg", listAdvice)
	if err := c.parse(flags, runHelp, args); err != nil {
		return f, err
	}
	if flags.NArg() > 0 {
		return f, usageError{fmt.Errorf("run takes no argument %q: for a file, start with loadgen replay", flags.Arg(0))}
	}
	if base.Disorder > 0 && !flags.Changed("lag") {
		base.Lag = 100 * time.Millisecond
	}
	base.Progress, base.Fault = c.stderr, c.fault
	return f, nil
}

func (c command) run(ctx context.Context, args []string) (err error) {
	f, err := c.parseRun(args)
	if err != nil {
		return err
	}
	configs, err := f.sweep.Configs()
	if err != nil {
		return usageError{err}
	}
	if len(configs) > 1 && f.cpuProfile+f.memProfile != "" {
		return usageError{fmt.Errorf("--cpuprofile and --memprofile take one run, not a sweep of %d", len(configs))}
	}
	if err := report.CheckPath(f.report); err != nil {
		return err
	}
	var profiles files
	defer profiles.close(&err)
	if configs[0].CPUProfile, err = profiles.create(f.cpuProfile); err != nil {
		return err
	}
	if configs[0].MemProfile, err = profiles.create(f.memProfile); err != nil {
		return err
	}

	var outcomes []load.Outcome
	var mismatch error
	for i, config := range configs {
		if len(configs) > 1 && console.IsTerminal(c.stderr) {
			fmt.Fprintf(c.stderr, "run %d of %d\n", i+1, len(configs))
		}
		outcome, err := workload.Run(ctx, config)
		if err == nil && f.json {
			err = json.NewEncoder(c.stdout).Encode(outcome)
		}
		if err != nil {
			return err
		}
		if outcomes = append(outcomes, outcome); !outcome.Verified {
			mismatch = errors.New("the results do not match what was sent: " + outcome.Mismatch)
		}
		if ctx.Err() != nil {
			break
		}
	}
	if f.report != "" {
		err = f.sweep.Page(outcomes).WriteFile(f.report)
	}
	var printed error
	switch {
	case f.json:
	case len(configs) == 1:
		printed = console.PrintFacts(c.stdout, outcomes[0].Facts())
	default:
		printed = console.PrintTable(c.stdout, f.sweep.Table(outcomes))
	}
	return cmp.Or(errors.Join(mismatch, err), printed)
}
