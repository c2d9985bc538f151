package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime/pprof"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/spf13/pflag"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"

	"github.com/sash/sash/cmd/loadgen/internal/cell"
	"github.com/sash/sash/cmd/loadgen/internal/console"
	"github.com/sash/sash/cmd/loadgen/internal/measure"
	"github.com/sash/sash/cmd/loadgen/internal/replay"
	"github.com/sash/sash/cmd/loadgen/internal/report"
	"github.com/sash/sash/window"
)

const replayHelp = `Replay sends the rows of a file through a Sash pipeline.

Usage:
  loadgen replay [flags] FILE

FILE is CSV or JSON Lines, plain or gzipped; - is standard input. Results go to
standard output as JSON Lines, or as a table on a terminal.

Examples:
  A file to try them on:
    loadgen sample > requests.csv
  Each route's latency, by the minute:
    loadgen replay requests.csv --window 1m --time time --key route --value ms --agg count,p50,p99
  A moving average of the last 20 rows:
    loadgen replay requests.csv --window 20/1 --value ms --agg mean
  As a live service would see it, with the rows that came too late:
    loadgen replay requests.csv --window 10s --time time --lag 1s --late late.jsonl
  A long job that survives a crash:
    loadgen replay requests.csv --window 1m --time time --lag 5s --checkpoint state --out counts.jsonl
`

func (c command) parseReplay(args []string) (o replay.Options, err error) {
	flags := pflag.NewFlagSet("replay", pflag.ContinueOnError)
	define(flags, &o.Window, "window", "", window.ParseSpec, windowUsage)
	offset := flags.Duration("offset", 0, "move the ends of duration windows by `D`")
	flags.StringVar(&o.Key, "key", "", "the `COLUMN` of keys; without it, all rows share one")
	flags.StringVar(&o.Value, "value", "", "the `COLUMN` of values")
	flags.StringVar(&o.Time, "time", "", "the `COLUMN` of timestamps; text without a zone is UTC")
	define(flags, &o.Agg, "agg", "", measure.ParseList, "a `LIST` of "+measure.Names+" (default count,sum,min,max,mean; without --value, count)")
	lag := flags.Duration("lag", 0, "close windows `D` behind the newest timestamp; without it, they stay open to the end")
	flags.StringVar(&o.Out, "out", "", "write results to `FILE`, as JSON Lines")
	flags.StringVar(&o.Late, "late", "", "write late rows to `FILE`")
	flags.StringVar(&o.Report, "report", "", "write a page of plots to `FILE`")
	flags.IntVar(&o.Shards, "shards", 1, "`N` goroutines own the windows")
	flags.StringVar(&o.Checkpoint, "checkpoint", "", "keep the job's position in `DIR`, and resume from it")
	flags.DurationVar(&o.CheckpointEvery, "checkpoint-every", 10*time.Second, "work for `D` between checkpoints")
	define(flags, &o.TimeUnit, "time-unit", "", oneOf(map[string]time.Duration{"s": time.Second, "ms": time.Millisecond, "us": time.Microsecond, "ns": time.Nanosecond}),
		"the `UNIT` of numeric timestamps: s, ms, us or ns")
	define(flags, &o.DateOrder, "date-order", "", oneOf(map[string]cell.DateOrder{"dmy": cell.DayFirst, "mdy": cell.MonthFirst}), "the `ORDER` of dates like 01/02/2024: dmy or mdy")
	define(flags, &o.Decimal, "decimal", "", oneOf(map[string]byte{"point": '.', "comma": ','}), "the decimal `MARK`: point or comma")
	define(flags, &o.Delimiter, "delimiter", "", parseDelimiter, "the `CHAR` between fields, or tab (default: as in the header)")
	define(flags, &o.Encoding, "encoding", "", parseEncoding, "the `NAME` of a legacy encoding, such as windows-1252")
	flags.StringSliceVar(&o.Missing, "missing", nil, "a `LIST` of cells that stand for no value, besides the empty one and NA")
	flags.StringVar(&o.CPUProfile, "cpuprofile", "", "write a CPU profile to `FILE`")
	refuseRepeats(flags, "key", "a key is one column")
	refuseRepeats(flags, "value", "a replay aggregates one column")
	refuseRepeats(flags, "agg", listAdvice)
	if err := c.parse(flags, replayHelp, args); err != nil {
		return o, err
	}
	if flags.NArg() != 1 {
		return o, usageError{fmt.Errorf("replay takes one file, or - for standard input, but got %q", flags.Args())}
	}
	o.Input = flags.Arg(0)
	if flags.Changed("lag") {
		o.Lag = lag
	}
	if o.Agg == nil {
		names := "count,sum,min,max,mean"
		if o.Value == "" {
			names = "count"
		}
		if o.Agg, err = measure.ParseList(names); err != nil {
			return o, err
		}
	}
	switch {
	case flags.Changed("checkpoint-every") && o.Checkpoint == "":
		err = errors.New("--checkpoint-every needs --checkpoint DIR")
	case *offset != 0 && flags.Changed("window") && (o.Window.Kind() != window.KindDuration || o.Window.Offset() != 0):
		err = fmt.Errorf("--offset %v needs a duration window with no offset of its own, not --window %v", *offset, o.Window)
	case *offset != 0 && flags.Changed("window"):
		o.Window = o.Window.WithOffset(*offset)
	}
	if err = cmp.Or(err, o.Validate()); err != nil {
		return o, usageError{err}
	}
	return o, nil
}

func parseDelimiter(text string) (rune, error) {
	if strings.EqualFold(text, "tab") || text == `\t` {
		return '\t', nil
	}
	r, size := utf8.DecodeRuneInString(text)
	if size != len(text) || strings.ContainsRune("\x00\"\r\n\ufffd", r) {
		return 0, errors.New("want tab, or one character that is no quote or line end")
	}
	return r, nil
}

func parseEncoding(name string) (encoding.Encoding, error) {
	enc, err := htmlindex.Get(name)
	if err != nil {
		return nil, errors.New("want a name such as windows-1252, iso-8859-2, shift_jis or utf-16le")
	}
	return enc, nil
}

func (c command) replay(ctx context.Context, args []string) (err error) {
	o, err := c.parseReplay(args)
	if err != nil {
		return err
	}
	if err := report.CheckPath(o.Report); err != nil {
		return err
	}
	var profiles files
	defer profiles.close(&err)
	profile, err := profiles.create(o.CPUProfile)
	if err == nil && profile != nil {
		err = pprof.StartCPUProfile(profile)
		defer pprof.StopCPUProfile()
	}
	if err != nil {
		return err
	}
	summary, err := replay.Run(ctx, o, replay.Streams{In: c.stdin, Out: c.stdout, Err: c.stderr})
	if err != nil {
		return err
	}
	_ = console.PrintFacts(c.stderr, summary.Facts()) // the results stand without it
	if summary.Interrupted {
		return errInterrupted
	}
	return nil
}
