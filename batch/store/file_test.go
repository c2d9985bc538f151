package store_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sash/sash/batch/store"
	"github.com/sash/sash/batch/store/storetest"
	"github.com/sash/sash/internal/testkit"
	"github.com/sash/sash/window"
)

func open(t *testing.T, dir string) *store.File {
	t.Helper()
	f, err := store.OpenFile(dir)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, f.Close()) })
	return f
}

func saved(t *testing.T) (dir string, f *store.File) {
	dir = filepath.Join(t.TempDir(), "new", "job")
	f = open(t, dir)
	_, err := f.Save(t.Context(), []byte("first"), 0)
	require.NoError(t, err)
	return dir, f
}

func requireFirst(t *testing.T, f *store.File) {
	t.Helper()
	data, version, err := f.Load(t.Context())
	require.NoError(t, err)
	require.Equal(t, "first", string(data))
	require.EqualValues(t, 1, version)
}

func TestFileKeepsTheContract(t *testing.T) {
	require.NoError(t, storetest.Check(t.Context(), open(t, t.TempDir())))
}

func TestFileIsLockedUntilClosed(t *testing.T) {
	dir, f := saved(t)
	_, err := store.OpenFile(dir)
	require.ErrorIs(t, err, store.ErrLocked)
	require.NoError(t, f.Close())
	_, err = f.Save(t.Context(), nil, 1)
	require.ErrorIs(t, err, fs.ErrClosed)
	requireFirst(t, open(t, dir))
}

func TestDamagedFileIsRefusedAndLeftAlone(t *testing.T) {
	dir, f := saved(t)
	require.NoError(t, f.Close())
	path := filepath.Join(dir, "checkpoint")
	whole, err := os.ReadFile(path)
	require.NoError(t, err)
	for i := range whole {
		flipped := slices.Clone(whole)
		flipped[i] ^= 1
		for _, damaged := range [][]byte{whole[:i], flipped} {
			require.NoError(t, os.WriteFile(path, damaged, 0o600))
			_, err := store.OpenFile(dir)
			require.ErrorIs(t, err, window.ErrSnapshotDamaged)
			left, _ := os.ReadFile(path)
			require.Equal(t, damaged, left)
		}
	}
}

func TestFullDiskKeepsTheCheckpointBefore(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("needs /dev/full")
	}
	dir, f := saved(t)
	require.NoError(t, os.Symlink("/dev/full", filepath.Join(dir, "checkpoint.next")))
	_, err := f.Save(t.Context(), []byte("second"), 1)
	require.ErrorIs(t, err, syscall.ENOSPC)
	requireFirst(t, f)
	_, err = f.Save(t.Context(), []byte("second"), 1)
	require.NoError(t, err)
}

func TestStoredFileOpens(t *testing.T) {
	stored := testkit.Sample(t, "file-1.checkpoint", func() []byte {
		dir, _ := saved(t)
		data, _ := os.ReadFile(filepath.Join(dir, "checkpoint"))
		return data
	})
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "checkpoint"), stored, 0o600))
	requireFirst(t, open(t, dir))
}
