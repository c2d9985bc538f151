package replay

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"sync/atomic"
	"time"

	"github.com/sash/sash/cmd/loadgen/internal/console"
	"github.com/sash/sash/cmd/loadgen/internal/measure"
	"github.com/sash/sash/cmd/loadgen/internal/records"
)

// Streams are the standard streams of the command.
type Streams struct {
	In       io.Reader
	Out, Err io.Writer
}

// job is one run of a replay.
type job struct {
	Options
	streams Streams

	parser      *parser
	source      *source
	format      format
	out, late   *output
	plots       *plots       // with Report
	checkpoints *checkpoints // with Checkpoint
	resumed     position

	inputSize           int64 // 0 if it is not known
	bytesRead, rowsRead atomic.Int64
}

// Run replays the input under valid options. If ctx ends first, it reads no
// further, finishes with what it has, and says so in the summary.
func Run(ctx context.Context, o Options, streams Streams) (Summary, error) {
	began := time.Now()
	j := &job{Options: o, streams: streams, parser: newParser(o), format: newJSONLines(o)}
	if o.Report != "" {
		j.plots = newPlots(o)
	}
	interrupted, err := j.run(ctx)
	if err != nil {
		return Summary{}, err
	}
	summary := j.summary(interrupted, time.Since(began))
	if j.plots != nil {
		err = j.plots.page(o, summary).WriteFile(o.Report)
	}
	return summary, err
}

func (j *job) run(ctx context.Context) (interrupted bool, err error) {
	input := j.streams.In
	if j.Input != Stdin {
		file, err := os.Open(j.Input)
		if err != nil {
			return false, err
		}
		defer func() { _ = file.Close() }() // it was only read
		if info, err := file.Stat(); err == nil {
			j.inputSize = info.Size()
		}
		input = file
	}
	if j.Checkpoint != "" {
		if j.checkpoints, j.resumed, err = openCheckpoints(context.WithoutCancel(ctx), j.Options); err != nil {
			return false, err
		}
		defer func() { err = errors.Join(err, j.checkpoints.store.Close()) }()
	}
	defer func() {
		for _, o := range []*output{j.out, j.late} {
			if o != nil {
				if closed := o.close(); err == nil {
					err = closed
				}
			}
		}
	}()
	if j.resumed.Finished {
		return false, j.openOutputs()
	}

	reading, stopReading := context.WithCancel(ctx)
	defer stopReading()
	j.source = startSource(reading, countingReader{input, &j.bytesRead},
		records.Options{Names: j.parser.names, Delimiter: j.Delimiter, Encoding: j.Encoding})
	if j.toStdout() && console.IsTerminal(j.streams.Out) {
		j.format = newTable(j.Options)
	} else {
		defer console.Progress(j.streams.Err, j.progress)()
	}
	if j.Agg.UpTo(measure.Mean) {
		return runFlow(ctx, j, measure.NewBasic(j.Agg), (*measure.Tally).Field)
	}
	return runFlow(ctx, j, measure.NewFull(j.Agg), (*measure.Results).Field)
}

// openOutputs checks both outputs against the checkpoint before it cuts either.
func (j *job) openOutputs() (err error) {
	j.out, j.late = &output{w: j.streams.Out}, &output{w: io.Discard, written: j.resumed.Late}
	for _, o := range []struct {
		path   string
		from   mark
		output **output
	}{{j.Out, j.resumed.Out, &j.out}, {j.Late, j.resumed.Late, &j.late}} {
		if o.path == "" || o.path == Stdin {
			continue
		}
		if *o.output, err = openOutput(o.path, o.from); err != nil {
			if o.from.Bytes > 0 {
				return j.checkpoints.refusal(err)
			}
			return err
		}
	}
	if j.resumed.Finished {
		return nil
	}
	j.out.summed, j.late.summed = j.checkpoints != nil, j.checkpoints != nil
	return errors.Join(j.out.rewind(), j.late.rewind())
}

// checkpoint saves the position, once the lines that it counts are on disk.
func (j *job) checkpoint(ctx context.Context, p position) error {
	if err := errors.Join(j.out.sync(), j.late.sync()); err != nil {
		return err
	}
	p.Rows, p.Out, p.Late = j.parser.rows, j.out.written, j.late.written
	return j.checkpoints.save(ctx, p)
}

func (j *job) progress() string {
	status := console.Count(j.rowsRead.Load()) + " rows"
	if j.inputSize > 0 {
		status += fmt.Sprintf(", %d%% of the input", 100*j.bytesRead.Load()/j.inputSize)
	}
	return status
}

func (o Options) inputName() string {
	if o.Input == Stdin {
		return "standard input"
	}
	return o.Input
}
