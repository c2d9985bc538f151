package store

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"sync"

	"github.com/gofrs/flock"

	"github.com/sash/sash/internal/snapshot"
)

// ErrLocked is the error of opening a directory that is open elsewhere.
var ErrLocked = errors.New("store: directory is in use")

var fileFormat = snapshot.Format{Kind: "file", Version: 1}

// File is a Store in a directory. A checkpoint is checksummed, and on disk
// before Save returns. One that is damaged or from a newer release is refused,
// with one of package window's snapshot errors, and never overwritten.
type File struct {
	mu      sync.Mutex
	path    string
	lock    *flock.Flock
	version Version
	buffer  []byte
}

// OpenFile opens the store in dir, which it creates if need be, and locks it
// against other processes until Close or the end of this one.
func OpenFile(dir string) (*File, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, fmt.Errorf("store: %w", err)
	}
	f := &File{path: filepath.Join(dir, "checkpoint"), lock: flock.New(filepath.Join(dir, "lock"))}
	if locked, err := f.lock.TryLock(); err != nil {
		return nil, fmt.Errorf("store: lock %s: %w", dir, err)
	} else if !locked {
		return nil, fmt.Errorf("%w: %s", ErrLocked, dir)
	}
	var err error
	if _, f.version, err = f.read(); err != nil {
		return nil, errors.Join(err, f.Close())
	}
	return f, nil
}

// Close releases the lock.
func (f *File) Close() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.lock.Close()
}

// Load implements [Store].
func (f *File) Load(ctx context.Context) ([]byte, Version, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if err := errors.Join(ctx.Err(), f.checkOpen()); err != nil {
		return nil, 0, err
	}
	return f.read()
}

func (f *File) checkOpen() error {
	if !f.lock.Locked() {
		return fmt.Errorf("store: %s: %w", f.path, fs.ErrClosed)
	}
	return nil
}

func (f *File) read() (data []byte, version Version, err error) {
	stored, err := os.ReadFile(f.path)
	if errors.Is(err, fs.ErrNotExist) && f.version == 0 {
		return nil, 0, nil
	} else if err != nil {
		return nil, 0, fmt.Errorf("store: %w", err)
	}
	r, err := fileFormat.OpenWhole(stored)
	if err == nil {
		version, data = Version(r.Uint()), r.Bytes()
		err = r.Done()
	}
	if err != nil {
		return nil, 0, fmt.Errorf("store: %s: %w", f.path, err)
	}
	return data, version, nil
}

// Save implements [Store].
func (f *File) Save(ctx context.Context, data []byte, previous Version) (_ Version, err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if err := errors.Join(checkSave(ctx, f.version, previous), f.checkOpen()); err != nil {
		return 0, err
	}
	w := fileFormat.Begin(f.buffer[:0])
	w.Uint(uint64(f.version + 1))
	w.Bytes(data)
	if f.buffer, err = w.Seal(); err == nil {
		err = f.replace()
	}
	if err != nil {
		return 0, fmt.Errorf("store: %w", err)
	}
	return f.version, nil
}

// replace writes the buffer beside the checkpoint and renames it over it.
func (f *File) replace() error {
	next := f.path + ".next"
	file, err := os.OpenFile(next, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(f.buffer)
	if err = errors.Join(err, file.Sync(), file.Close()); err == nil {
		err = os.Rename(next, f.path)
	}
	if err != nil {
		return errors.Join(err, os.Remove(next))
	}
	if f.version++; runtime.GOOS == "windows" { // which cannot sync a directory
		return nil
	}
	dir, err := os.Open(filepath.Dir(f.path))
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}
