package replay

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/sash/sash/cmd/loadgen/internal/measure"
	"github.com/sash/sash/window"
)

// callsAhead is how many calls of the sink may wait to be written.
const callsAhead = 8

// printer writes results on a goroutine of its own, so that shards do not wait
// for digits or the disk.
type printer[Out any] struct {
	*job
	field func(*Out, *measure.Column) measure.Field

	full, free chan []window.Result[string, Out]
	pending    sync.WaitGroup
	failed     atomic.Bool // out.err is set, and will not change
	muted      atomic.Bool // the job has failed or paused, so open windows are no results
}

func startPrinter[Out any](j *job, field func(*Out, *measure.Column) measure.Field) *printer[Out] {
	p := &printer[Out]{job: j, field: field}
	p.full, p.free = make(chan []window.Result[string, Out], callsAhead), make(chan []window.Result[string, Out], callsAhead)
	for range callsAhead {
		p.free <- nil
	}
	go func() {
		line := result{Value: make([]measure.Field, len(j.Agg))}
		for results := range p.full {
			p.print(&line, results)
			p.free <- results[:0]
			p.pending.Done()
		}
	}()
	return p
}

// wait returns once all that the sink has taken is in the output's buffer. The
// pipeline must be at rest.
func (p *printer[Out]) wait() { p.pending.Wait() }

// stop waits, and ends the goroutine. The pipeline must be closed.
func (p *printer[Out]) stop() {
	p.wait()
	close(p.full)
}

func (p *printer[Out]) sink(_ context.Context, results []window.Result[string, Out]) error {
	switch {
	case p.muted.Load():
		return nil
	case p.failed.Load():
		return p.out.err
	}
	p.pending.Add(1)
	p.full <- append(<-p.free, results...)
	return p.late.err // the hook takes turns with the sink
}

func (p *printer[Out]) onLate(e window.Event[string, measure.Value]) {
	if p.Late == "" {
		p.late.written.Lines++
		return
	}
	p.late.endLine(appendLate(p.late.buffer, e, p.Value != ""))
}

var countColumn = measure.Column{Op: measure.Count}

func (p *printer[Out]) print(line *result, results []window.Result[string, Out]) {
	for i := range results {
		r := &results[i]
		line.Key, line.Start, line.End, line.Partial = r.Key, r.Start, r.End, r.Partial
		for c := range p.Agg {
			line.Value[c] = p.field(&r.Value, &p.Agg[c])
		}
		p.out.endLine(p.format.appendResult(p.out.buffer, line))
		if p.plots != nil {
			p.plots.add(line, int64(p.field(&r.Value, &countColumn).Number.Bits))
		}
	}
	if _, watched := p.format.(*table); watched {
		_ = p.out.flush() // kept in out.err
	}
	p.failed.Store(p.out.err != nil)
}
