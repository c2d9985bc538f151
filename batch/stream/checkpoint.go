package stream

import (
	"context"
	"fmt"
	"strings"

	"github.com/sash/sash/batch/store"
	"github.com/sash/sash/internal/snapshot"
	"github.com/sash/sash/window"
)

var topologyFormat = snapshot.Format{Kind: "topo", Version: 1}

// part is a stage with state.
type part interface {
	label() string
	save(w *snapshot.Writer)
	load(r *snapshot.Reader) error
}

// transactions is a Committer without its values.
type transactions interface {
	Recover(ctx context.Context, mark []byte) error
	Prepare(ctx context.Context) (mark []byte, err error)
	Commit(ctx context.Context, mark []byte) error
}

type checkpoints struct {
	committer transactions // nil for a plain sink
	changed   bool         // since the last checkpoint
	lastAt    window.Time
	version   store.Version
	buffer    []byte
}

func (r *run) nextCheckpoint() window.Time {
	if r.options.Store == nil || !r.changed {
		return never
	}
	return r.lastAt.Add(r.options.CheckpointEvery)
}

// shape lists the stages with state, from the sink back.
func (r *run) shape() string {
	labels := []string{"sink"}
	if r.committer != nil {
		labels[0] = "committer"
	}
	for _, p := range r.parts {
		labels = append(labels, p.label())
	}
	return strings.Join(labels, " < ")
}

// checkpoint is a commit in two phases, decided by the store's Save.
func (r *run) checkpoint(ctx context.Context) (err error) {
	if r.options.Store == nil || !r.changed {
		return nil
	}
	var mark []byte
	if r.committer != nil {
		if mark, err = r.committer.Prepare(ctx); err != nil {
			return fmt.Errorf("stream: prepare: %w", err)
		}
	}
	w := topologyFormat.Begin(r.buffer[:0])
	w.Text(r.shape())
	w.Fixed(int64(r.started))
	w.Bytes(mark)
	for _, p := range r.parts {
		p.save(w)
	}
	if r.buffer, err = w.Seal(); err == nil {
		r.version, err = r.options.Store.Save(ctx, r.buffer, r.version)
	}
	if err != nil {
		return fmt.Errorf("stream: checkpoint: %w", err)
	}
	if r.committer != nil {
		if err := r.committer.Commit(ctx, mark); err != nil {
			return fmt.Errorf("stream: commit: %w", err)
		}
	}
	r.changed, r.lastAt = false, r.now()
	return nil
}

func (r *run) restore(ctx context.Context) error {
	r.lastAt = r.now()
	mark, err := r.load(ctx)
	if err != nil {
		return fmt.Errorf("stream: checkpoint: %w", err)
	}
	for _, i := range r.inlets {
		if err := i.resume(ctx); err != nil {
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

func (r *run) load(ctx context.Context) (mark []byte, err error) {
	if r.options.Store == nil {
		return nil, nil
	}
	var data []byte
	if data, r.version, err = r.options.Store.Load(ctx); err != nil || r.version == 0 {
		return nil, err
	}
	stored, err := topologyFormat.OpenWhole(data)
	if err != nil {
		return nil, err
	}
	stored.Expect("topology", r.shape())
	r.started, mark = window.Time(stored.Fixed()), stored.Bytes()
	for _, p := range r.parts {
		if err := p.load(stored); err != nil {
			return nil, err
		}
	}
	return mark, stored.Done()
}
