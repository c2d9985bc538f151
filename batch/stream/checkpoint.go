package stream

import (
	"context"
	"fmt"
	"strings"

	"github.com/sash/sash/internal/snapshot"
	"github.com/sash/sash/window"
)

// topologyFormat is the envelope of a checkpoint. docs/recovery.md describes its payload.
var topologyFormat = snapshot.Format{Kind: "topo", Version: 1}

// A statefulStage is a stage whose state goes into checkpoints.
type statefulStage interface {
	// label names the kind of stage. Checkpoints hold it, so it must not change.
	label() string
	// save writes the stage's state. The Writer keeps any error.
	save(w *snapshot.Writer)
	// load reads what save wrote. It may leave an error in the Reader instead of returning it.
	load(r *snapshot.Reader) error
}

// A committer has the methods of a [Committer] that do not depend on its type of value.
type committer interface {
	Recover(ctx context.Context, mark []byte) error
	Prepare(ctx context.Context) (mark []byte, err error)
	Commit(ctx context.Context, mark []byte) error
}

// needsCheckpoint reports whether there is something to save, and a store to save it in.
func (r *run) needsCheckpoint() bool { return r.options.Store != nil && r.changed }

// nextCheckpoint returns when a checkpoint is due, or maxTime if none is needed.
func (r *run) nextCheckpoint() window.Time {
	if !r.needsCheckpoint() {
		return maxTime
	}
	return r.checkpointAt.Add(r.options.CheckpointEvery)
}

// shape lists the stateful stages, from the sink back. A checkpoint is restored only
// into a topology of the same shape.
func (r *run) shape() string {
	labels := []string{"sink"}
	if r.committer != nil {
		labels[0] = "committer"
	}
	for _, s := range r.stateful {
		labels = append(labels, s.label())
	}
	return strings.Join(labels, " < ")
}

// checkpoint saves a checkpoint, if one is needed. With a Committer this is a commit in
// two phases, and the store's Save is the step that decides it.
func (r *run) checkpoint(ctx context.Context) (err error) {
	if !r.needsCheckpoint() {
		return nil
	}
	var mark []byte
	if r.committer != nil {
		mark, err = r.committer.Prepare(ctx)
		if err != nil {
			return fmt.Errorf("stream: prepare: %w", err)
		}
	}
	if err := r.save(ctx, mark); err != nil {
		return fmt.Errorf("stream: checkpoint: %w", err)
	}
	if r.committer != nil {
		if err := r.committer.Commit(ctx, mark); err != nil {
			return fmt.Errorf("stream: commit: %w", err)
		}
	}
	r.changed = false
	r.checkpointAt = r.now()
	return nil
}

// save writes the state of all stages, with the sink's commit mark, to the store.
func (r *run) save(ctx context.Context, mark []byte) error {
	// A buffer that was kept between checkpoints would stay as large as the largest of
	// them. So each gets a new one, with room for the last and for some growth.
	w := topologyFormat.Begin(make([]byte, 0, r.checkpointSize+r.checkpointSize/8))
	w.Text(r.shape())
	w.Fixed(int64(r.started))
	w.Bytes(mark)
	for _, s := range r.stateful {
		s.save(w)
	}
	data, err := w.Seal()
	if err != nil {
		return err
	}
	r.checkpointSize = len(data)
	r.version, err = r.options.Store.Save(ctx, data, r.version)
	return err
}

// restore takes the stages, the sources and the sink to the stored checkpoint, or to
// their start if there is none.
func (r *run) restore(ctx context.Context) error {
	r.checkpointAt = r.now()
	mark, err := r.load(ctx)
	if err != nil {
		return fmt.Errorf("stream: checkpoint: %w", err)
	}
	for _, h := range r.handoffs {
		if err := h.resume(ctx); err != nil {
			return err
		}
	}
	if r.committer != nil {
		if err := r.committer.Recover(ctx, mark); err != nil {
			return fmt.Errorf("stream: recover: %w", err)
		}
	}
	return nil
}

// load reads the stored checkpoint into the stages, and returns its commit mark. That is
// nil if there is no checkpoint.
func (r *run) load(ctx context.Context) (mark []byte, err error) {
	if r.options.Store == nil {
		return nil, nil
	}
	data, version, err := r.options.Store.Load(ctx)
	if err != nil || version == 0 {
		return nil, err
	}
	r.version = version
	r.checkpointSize = len(data)

	stored, err := topologyFormat.OpenWhole(data)
	if err != nil {
		return nil, err
	}
	stored.Expect("topology", r.shape())
	r.started = window.Time(stored.Fixed())
	mark = stored.Bytes()
	for _, s := range r.stateful {
		if err := s.load(stored); err != nil {
			return nil, err
		}
	}
	return mark, stored.Done()
}
