// Package store keeps a job's latest checkpoint: in memory, or in a directory.
package store

import (
	"context"
	"errors"
	"fmt"
)

// ErrConflict is the error of a Save whose previous version is not the current one.
var ErrConflict = errors.New("store: another writer has saved a checkpoint")

// Version names a saved checkpoint. Later ones are greater, and 0 means none.
type Version uint64

// A Store keeps one checkpoint. Any goroutine may use it. Package storetest
// checks an implementation.
type Store interface {
	// Load returns the latest checkpoint, which is the caller's to keep, or
	// version 0 if none was ever saved. One that cannot be read is an error.
	Load(ctx context.Context) (data []byte, version Version, err error)
	// Save replaces the checkpoint if its version is still previous, and
	// otherwise returns [ErrConflict]. It is atomic: after an error or a crash,
	// Load gives the old checkpoint or the new one, whole. It does not keep data.
	Save(ctx context.Context, data []byte, previous Version) (Version, error)
}

// checkSave returns the reason, if there is one, why a Save must not go ahead.
func checkSave(ctx context.Context, current, previous Version) error {
	if current != previous {
		return fmt.Errorf("%w: the version is %d, not %d", ErrConflict, current, previous)
	}
	return ctx.Err()
}
