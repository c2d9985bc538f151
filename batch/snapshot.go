package batch

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/sash/sash/internal/engine"
	"github.com/sash/sash/internal/snapshot"
	"github.com/sash/sash/window"
)

// pipelineFormat holds, in this order:
//
//	the kind of time, by name
//	the start of the stream
//	the highest watermark of any shard
//	the number of feeds, and each one's name and watermark
//	the number of shards, and each one's engine snapshot
var pipelineFormat = snapshot.Format{Kind: "pipe", Version: 1}

// shardSnapshot is one shard's part of a snapshot. It belongs to the call that
// asked for it and not to the shard, so a snapshot leaves no buffer behind.
type shardSnapshot struct {
	data      []byte
	watermark window.Time
	err       error
}

// encode is called by the shard, or while it is held.
func (s *shard) encode() shardSnapshot {
	data, err := s.engine.AppendSnapshot(nil)
	return shardSnapshot{data: data, watermark: window.Time(s.engine.Watermark()), err: err}
}

// appendSnapshot is [Pipeline.AppendSnapshot].
func (c *core) appendSnapshot(ctx context.Context, dst []byte) ([]byte, error) {
	if err := c.canSnapshot(); err != nil {
		return dst, err
	}
	// These are read first, since later ones may be ahead of the events that the shards encode.
	feedWatermarks := c.feedWatermarks()
	parts := make([]shardSnapshot, len(c.shards))
	encodePart := func(s *shard) { parts[s.index] = s.encode() }
	// Assembling under the barrier keeps a Restore from changing the stream's start meanwhile.
	err := c.runBarrier(ctx, encodePart, nil, func() error {
		var err error
		dst, err = c.assembleSnapshot(dst, feedWatermarks, parts)
		return err
	})
	return dst, err
}

// suspend is [Pipeline.Suspend]. It holds the shards while it encodes them, because
// they may end only if the whole snapshot has succeeded.
func (c *core) suspend(ctx context.Context, dst []byte) ([]byte, error) {
	if err := c.canSnapshot(); err != nil {
		return dst, err
	}
	if c.life.workers.HasCaller() {
		return dst, ErrReentrant
	}
	c.stopInput(ErrClosed)
	err := c.whileHeld(ctx, func() error {
		parts := make([]shardSnapshot, len(c.shards))
		for i, s := range c.shards {
			parts[i] = s.encode()
		}
		var err error
		dst, err = c.assembleSnapshot(dst, c.feedWatermarks(), parts)
		if err != nil {
			return err
		}
		for _, s := range c.shards {
			s.suspended = true
		}
		c.finish()
		return nil
	})
	if err != nil {
		return dst, err
	}
	<-c.life.done // the shards have nothing left to do, so this is brief
	return dst, nil
}

// feedWatermarks returns the watermark of each of c.feeds.
func (c *core) feedWatermarks() []window.Time {
	watermarks := make([]window.Time, len(c.feeds))
	for i, f := range c.feeds {
		watermarks[i] = f.watermark.load()
	}
	return watermarks
}

// assembleSnapshot appends a snapshot in pipelineFormat to dst.
func (c *core) assembleSnapshot(dst []byte, feedWatermarks []window.Time, parts []shardSnapshot) ([]byte, error) {
	watermark, size := minTime, 0
	for _, part := range parts {
		watermark = max(watermark, part.watermark)
		size += len(part.data)
	}
	w := pipelineFormat.Begin(slices.Grow(dst, size+size/64)) // with some room for the rest
	w.Text(c.options.Time.mode.String())
	w.Fixed(int64(c.streamStart.load()))
	w.Fixed(int64(watermark))
	w.Len(len(c.feeds))
	for i, f := range c.feeds {
		w.Text(f.name)
		w.Fixed(int64(feedWatermarks[i]))
	}
	w.Len(len(parts))
	for _, part := range parts {
		w.Fail(part.err)
		w.Bytes(part.data)
	}
	return w.Seal()
}

// parsedSnapshot is what a snapshot in pipelineFormat holds.
type parsedSnapshot struct {
	streamStart    window.Time
	watermark      window.Time
	feedWatermarks map[string]window.Time // by the feed's name
	engines        [][]byte
}

// parseSnapshot reads a snapshot, which must have been taken in the given mode.
func parseSnapshot(data []byte, mode mode) (*parsedSnapshot, error) {
	r, err := pipelineFormat.OpenWhole(data)
	if err != nil {
		return nil, err
	}
	r.Expect("kind of time", mode.String())
	parsed := &parsedSnapshot{feedWatermarks: map[string]window.Time{}}
	parsed.streamStart = window.Time(r.Fixed())
	parsed.watermark = window.Time(r.Fixed())
	for range r.Len() {
		name := r.Text()
		parsed.feedWatermarks[name] = window.Time(r.Fixed())
	}
	shards := r.Len()
	for len(parsed.engines) < shards && r.Err() == nil {
		parsed.engines = append(parsed.engines, r.Bytes())
	}
	if mode == processingTime && parsed.watermark > window.MaxTime {
		r.Damaged("its time %d is out of range", parsed.watermark)
	}
	return parsed, r.Done()
}

// restore is [Pipeline.Restore].
func (c *core) restore(data []byte) error {
	parsed, err := parseSnapshot(data, c.options.Time.mode)
	if err != nil {
		return fmt.Errorf("batch: %w", err)
	}
	return c.whileHeld(context.Background(), func() error {
		if c.stats().Accepted > 0 {
			return errors.New("batch: cannot restore into a pipeline that has been sent events")
		}
		var engines []*engine.Engine
		for _, s := range c.shards {
			engines = append(engines, s.engine)
		}
		if err := engine.Restore(engines, c.columns.shardAt, parsed.engines...); err != nil {
			return err
		}
		c.restoreTime(parsed)
		return nil
	})
}

// restoreTime takes over the snapshot's start or its watermarks, whichever the
// kind of time uses. A feed that the snapshot does not name starts afresh.
func (c *core) restoreTime(parsed *parsedSnapshot) {
	if c.options.Time.mode == processingTime {
		c.streamStart.store(parsed.streamStart)
		return
	}
	for _, f := range c.feeds {
		if stored, ok := parsed.feedWatermarks[f.name]; ok {
			f.watermark.raise(stored)
		}
	}
	c.raiseWatermark(parsed.watermark)
}
