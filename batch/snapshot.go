package batch

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/sash/sash/internal/snapshot"
	"github.com/sash/sash/window"
)

var pipelineFormat = snapshot.Format{Kind: "pipe", Version: 1}

// CanSnapshot is [window.Keyed.CanSnapshot] for the pipeline.
func (p *Pipeline[K, In, Out]) CanSnapshot() error { return p.canSnapshot() }

// AppendSnapshot flushes, and appends the watermark and every open window to
// dst. The snapshot holds all that was accepted before the call, and perhaps
// some of what is sent during it. Each shard stalls only to encode its own keys.
func (p *Pipeline[K, In, Out]) AppendSnapshot(ctx context.Context, dst []byte) ([]byte, error) {
	if err := p.CanSnapshot(); err != nil {
		return dst, err
	}
	feedMarks := p.feedMarks() // later ones may be ahead of the events that the shards encode
	err := p.atBarrier(ctx, (*shard[K, In, Out]).encode, nil, func() (err error) {
		dst, err = p.assemble(dst, feedMarks)
		return err
	})
	return dst, err
}

// Suspend stops the pipeline for a restart. It refuses further sends, delivers
// what is due, and appends a snapshot to dst in place of emitting the open
// windows. On an error no window is lost: the caller can still Close.
func (p *Pipeline[K, In, Out]) Suspend(ctx context.Context, dst []byte) ([]byte, error) {
	if err := p.CanSnapshot(); err != nil {
		return dst, err
	}
	if p.workers.HasCaller() {
		return dst, ErrReentrant
	}
	p.stopInput(ErrClosed)
	err := p.holding(ctx, func() (err error) {
		for _, s := range p.shards {
			s.encode()
		}
		if dst, err = p.assemble(dst, p.feedMarks()); err != nil {
			return err
		}
		for _, s := range p.shards {
			s.suspended = true
		}
		p.finish(ErrClosed)
		return nil
	})
	if err == nil {
		<-p.done // the shards have nothing left to do
	}
	return dst, err
}

func (s *shard[K, In, Out]) encode() {
	s.snapshot, s.snapshotErr = s.engine.AppendSnapshot(s.snapshot[:0])
	s.snapshotAt = s.engine.Watermark()
}

func (p *Pipeline[K, In, Out]) feedMarks() (marks []int64) {
	for _, f := range p.feeds {
		marks = append(marks, f.mark.Load())
	}
	return marks
}

// assemble writes the kind of time, the start, the watermark, the feeds' names
// and watermarks, and each shard's snapshot.
func (p *Pipeline[K, In, Out]) assemble(dst []byte, feedMarks []int64) ([]byte, error) {
	mark, size := dawn, 0
	for _, s := range p.shards {
		mark, size = max(mark, s.snapshotAt), size+len(s.snapshot)
	}
	w := pipelineFormat.Begin(slices.Grow(dst, size+size/64))
	w.Text(p.options.Time.mode.String())
	w.Fixed(p.started.Load())
	w.Fixed(int64(mark))
	w.Len(len(p.feeds))
	for i, f := range p.feeds {
		w.Text(f.name)
		w.Fixed(feedMarks[i])
	}
	w.Len(len(p.shards))
	for _, s := range p.shards {
		w.Fail(s.snapshotErr)
		w.Bytes(s.snapshot)
	}
	return w.Seal()
}

// Restore loads a snapshot into a pipeline that has had no event. Its shards,
// lag and feeds may differ from those that took it. On an error, which wraps one
// of window's snapshot errors if the data is at fault, it stays empty.
//
// In processing time, windows that ended in the meantime fire at once, and if
// the clock is behind the snapshot, time stands still until it has caught up.
func (p *Pipeline[K, In, Out]) Restore(data []byte) error {
	r, err := pipelineFormat.OpenWhole(data)
	if err != nil {
		return fmt.Errorf("batch: %w", err)
	}
	r.Expect("kind of time", p.options.Time.mode.String())
	started, mark, feeds := r.Fixed(), window.Time(r.Fixed()), map[string]window.Time{}
	for range r.Len() {
		name := r.Text()
		feeds[name] = window.Time(r.Fixed())
	}
	var parts [][]byte
	for n := r.Len(); len(parts) < n && r.Err() == nil; {
		parts = append(parts, r.Bytes())
	}
	if p.options.Time.mode == processing && mark > window.MaxTime {
		r.Damaged("its time %d is out of range", mark)
	}
	if err := r.Done(); err != nil {
		return fmt.Errorf("batch: %w", err)
	}
	return p.holding(context.Background(), func() error {
		var engines []*window.Keyed[K, In, Out]
		for _, s := range p.shards {
			engines = append(engines, s.engine)
		}
		if p.Stats().Accepted > 0 {
			return errors.New("batch: cannot restore into a pipeline that has been sent events")
		}
		if err := window.RestoreShards(engines, p.shardIndex, parts...); err != nil {
			return err
		}
		if p.options.Time.mode == processing {
			p.started.Store(started)
			return nil
		}
		for _, f := range p.feeds {
			if stored, ok := feeds[f.name]; ok {
				raise(&f.mark, stored)
			}
		}
		p.raiseMark(mark)
		return nil
	})
}
