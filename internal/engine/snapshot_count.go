package engine

import (
	"strings"

	"github.com/sash/sash/internal/count"
	"github.com/sash/sash/internal/fold"
	"github.com/sash/sash/internal/grid"
	"github.com/sash/sash/internal/migrate"
	"github.com/sash/sash/internal/raw"
	"github.com/sash/sash/internal/snapshot"
)

// A count window's state is what package count saves and, under an idle timeout, the
// time of the key's last event. The layout then ends with idleLayout.
const idleLayout = " with an idle timeout"

func (k *countWindows) layout() (string, error) {
	form, err := k.windows.SavedForm()
	if k.idleTimeout > 0 {
		return form.Layout + idleLayout, err
	}
	return form.Layout, err
}

func (k *countWindows) saver(w *snapshot.Writer) func(raw.Pointer) {
	form, _ := k.windows.SavedForm()
	save := k.windows.Saver(w, form)
	if k.idleTimeout == 0 {
		return save
	}
	return func(row raw.Pointer) {
		save(row)
		w.Fixed(*k.deadline.Of(row) - k.idleTimeout)
	}
}

func (k *countWindows) loader(r *snapshot.Reader, stored string) loadFunc {
	layout, hasTimeout := strings.CutSuffix(stored, idleLayout)
	load := countLoader(r, layout, k.windows, k.e.ops, migrate.Keyed)
	if load == nil || hasTimeout != (k.idleTimeout > 0) {
		want, err := k.layout()
		r.Fail(err)
		r.Mismatch("state", stored, want)
	}
	return func(id uint32, row raw.Pointer, _ int64) {
		k.windows.Init(row)
		load(row)
		if hasTimeout {
			*k.deadline.Of(row) = readTime(r, grid.MinStamp, grid.MaxStamp) + k.idleTimeout
			k.setTimer(id, row)
		}
	}
}

// countLoader returns a function that reads the next state of r into one that has had no
// event, or nil if the windows cannot take the stored layout.
func countLoader(
	r *snapshot.Reader, layout string, windows *count.Windows, ops *fold.Ops, owner migrate.Owner,
) func(state raw.Pointer) {
	var old *migrate.Count
	if r.Version == 1 {
		old = migrate.NewCount(layout, windows.Shape, ops, owner)
		if old == nil {
			return nil
		}
		layout = old.Layout()
	}
	form, ok := windows.FormOf(layout)
	if !ok {
		return nil
	}
	load := windows.Loader(form)
	if old == nil {
		return func(state raw.Pointer) { load(r, state) }
	}
	return func(state raw.Pointer) {
		migrated := snapshot.NewReader(old.Next(r))
		load(migrated, state)
		r.Fail(migrated.Done())
	}
}
