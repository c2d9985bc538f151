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

// fileFormat is the envelope of the checkpoint's file. Its payload is the version, and
// then the checkpoint's bytes.
var fileFormat = snapshot.Format{Kind: "file", Version: 1}

// File is a Store in a directory. A checkpoint is checksummed, and on disk
// before Save returns. One that is damaged or from a newer release is refused,
// with one of package window's snapshot errors, and never overwritten.
type File struct {
	path string // of the checkpoint

	mu      sync.Mutex   // held throughout each Load, Save and Close
	lock    *flock.Flock // keeps other processes out; held until Close
	version Version      // that of the checkpoint on disk, or 0 if there is none
}

// OpenFile opens the store in dir, which it creates if need be, and locks it
// against other processes until Close or the end of this one.
func OpenFile(dir string) (*File, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, fmt.Errorf("store: %w", err)
	}
	f := &File{path: filepath.Join(dir, "checkpoint"), lock: flock.New(filepath.Join(dir, "lock"))}
	locked, err := f.lock.TryLock()
	if err != nil {
		return nil, fmt.Errorf("store: lock %s: %w", dir, err)
	}
	if !locked {
		return nil, fmt.Errorf("%w: %s", ErrLocked, dir)
	}
	_, f.version, err = f.read()
	if err != nil {
		return nil, errors.Join(err, f.Close())
	}
	return f, nil
}

// Close releases the lock. After it, Load and Save return [fs.ErrClosed].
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

// read returns the checkpoint on disk. A missing file is an error if there has been one.
func (f *File) read() (data []byte, version Version, err error) {
	stored, err := os.ReadFile(f.path)
	if errors.Is(err, fs.ErrNotExist) && f.version == 0 {
		return nil, 0, nil
	}
	if err != nil {
		return nil, 0, fmt.Errorf("store: %w", err)
	}
	r, err := fileFormat.OpenWhole(stored)
	if err == nil {
		version = Version(r.Uint())
		data = r.Bytes()
		err = r.Done()
	}
	if err != nil {
		return nil, 0, fmt.Errorf("store: %s: %w", f.path, err)
	}
	return data, version, nil
}

// Save implements [Store].
func (f *File) Save(ctx context.Context, data []byte, previous Version) (Version, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if err := errors.Join(checkSave(ctx, f.version, previous), f.checkOpen()); err != nil {
		return 0, err
	}
	const overhead = 64 // more than the envelope, the version and the length take
	w := fileFormat.Begin(make([]byte, 0, len(data)+overhead))
	w.Uint(uint64(f.version + 1))
	w.Bytes(data)
	contents, err := w.Seal()
	if err != nil {
		return 0, fmt.Errorf("store: %w", err)
	}
	if err := replaceFile(f.path, contents); err != nil {
		return 0, fmt.Errorf("store: %w", err)
	}
	f.version++ // Load now gives the new checkpoint, even if the sync fails
	if err := syncDir(filepath.Dir(f.path)); err != nil {
		return 0, fmt.Errorf("store: %w", err)
	}
	return f.version, nil
}

// replaceFile writes contents to a file beside path, syncs that, and renames it to path.
// So a crash or an error leaves either the old file or the new one.
func replaceFile(path string, contents []byte) error {
	next := path + ".next"
	file, err := os.OpenFile(next, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(contents)
	err = errors.Join(err, file.Sync(), file.Close())
	if err == nil {
		err = os.Rename(next, path)
	}
	if err != nil {
		return errors.Join(err, os.Remove(next))
	}
	return nil
}

// syncDir makes a rename in the directory durable.
func syncDir(path string) error {
	if runtime.GOOS == "windows" { // Windows cannot sync a directory
		return nil
	}
	dir, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}
