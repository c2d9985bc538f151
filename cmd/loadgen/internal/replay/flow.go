package replay

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/sash/sash/aggregate"
	"github.com/sash/sash/batch"
	"github.com/sash/sash/cmd/loadgen/internal/measure"
	"github.com/sash/sash/cmd/loadgen/internal/records"
	"github.com/sash/sash/window"
)

// flow is the stages of a job, which overlap: the source splits rows, the caller's
// goroutine parses and sends them, the shards window them, and the printer writes.
type flow[Out any] struct {
	*job
	pipeline *batch.Pipeline[string, measure.Value, Out]
	printer  *printer[Out]
	saved    time.Time // when the last checkpoint was done
}

func runFlow[Acc, Out any](stop context.Context, j *job, agg aggregate.Aggregator[measure.Value, Acc, Out], field func(*Out, *measure.Column) measure.Field) (interrupted bool, err error) {
	f := &flow[Out]{job: j, printer: startPrinter(j, field), saved: time.Now()}
	defer f.printer.stop()
	if f.pipeline, err = batch.New(j.Window, agg, f.printer.sink, batch.Options{Time: j.timeMode(), Shards: j.Shards, QueueSize: chunkRows}); err != nil {
		return false, err
	}
	f.pipeline.OnLate(f.printer.onLate)
	ctx := context.WithoutCancel(stop) // an interrupt drains
	defer func() {
		_ = f.pipeline.Flush(ctx) // what was due before a failure is still written
		f.printer.muted.Store(true)
		_ = f.pipeline.Close(ctx) // it has been closed already, or err says why not
	}()
	if j.resumed.snapshot != nil {
		if err := f.pipeline.Restore(j.resumed.snapshot); err != nil {
			return false, j.checkpoints.refusal(err)
		}
	}
	for {
		var c chunk
		select {
		case c = <-j.source.full:
		case <-stop.Done():
		}
		if stop.Err() != nil {
			return true, f.interrupt(ctx)
		}
		if err := f.take(ctx, c); err != nil {
			return false, err
		}
		if c.err != nil {
			return false, f.finish(ctx)
		}
		j.source.free <- c.rows
		if j.checkpoints != nil && time.Since(f.saved) >= j.CheckpointEvery {
			if err := f.save(ctx); err != nil {
				return false, err
			}
		}
	}
}

// take sends the rows of c. The end of the input is no error.
func (f *flow[Out]) take(ctx context.Context, c chunk) error {
	if f.parser.rows == 0 {
		f.parser.learn(c)
	}
	// Rows before the checkpoint are parsed but not sent, which restores the
	// parser's counts and what it had learnt.
	done := min(max(f.resumed.Rows-f.parser.rows, 0), int64(len(c.rows)))
	bad := f.parser.parse(c.rows[:done])
	if bad == nil {
		var err error
		if bad, err = f.send(ctx, c.rows[done:]); err != nil {
			return err
		}
	}
	if bad = cmp.Or(bad, c.err); bad != nil && !errors.Is(bad, io.EOF) {
		return fmt.Errorf("%s: %w", f.inputName(), bad)
	}
	f.rowsRead.Store(f.parser.rows)
	return nil
}

// send sends rows up to the first that is bad.
func (f *flow[Out]) send(ctx context.Context, rows []records.Row) (bad, err error) {
	p := f.parser
	if bad = p.parse(rows); len(p.keys) == 0 {
		return bad, nil
	}
	if err := f.needOutputs(); err != nil {
		return bad, err
	}
	_, err = f.pipeline.SendBatchAt(ctx, p.keys, p.times, p.values)
	return bad, err
}

// needOutputs opens the outputs as late as it can, so that a wrong column or
// flag leaves the files of an earlier run alone.
func (f *flow[Out]) needOutputs() error {
	if f.out != nil {
		return nil
	}
	return f.openOutputs()
}

func (f *flow[Out]) save(ctx context.Context) error {
	if f.parser.rows <= f.resumed.Rows {
		return nil
	}
	if err := f.needOutputs(); err != nil {
		return err
	}
	snapshot, err := f.pipeline.AppendSnapshot(ctx, nil)
	if err != nil {
		return err
	}
	f.printer.wait()
	err = f.checkpoint(ctx, position{snapshot: snapshot})
	f.saved = time.Now()
	return err
}

// interrupt leaves open windows to the checkpoint, or else closes them.
func (f *flow[Out]) interrupt(ctx context.Context) error {
	if f.checkpoints != nil {
		return f.save(ctx)
	}
	return f.finish(ctx)
}

func (f *flow[Out]) finish(ctx context.Context) error {
	if err := f.needOutputs(); err != nil {
		return err
	}
	// Only the windows that end after the newest row are left for Close to mark partial.
	if f.Window.Kind() != window.KindCount && f.parser.newest >= window.MinTime {
		if err := f.pipeline.Advance(f.parser.newest); err != nil {
			return err
		}
	}
	err := f.pipeline.Close(ctx)
	f.printer.wait()
	if err != nil || f.checkpoints == nil {
		return cmp.Or(f.out.err, f.late.err, err)
	}
	return f.checkpoint(ctx, position{Finished: true})
}
