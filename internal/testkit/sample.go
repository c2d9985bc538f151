package testkit

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"testing"
)

// Sample returns a file of testdata that holds a stored format, which every
// later release must open. So it never rewrites one. If the file is missing it
// writes what build returns, and fails t until the next run.
func Sample(t testing.TB, name string, build func() []byte) []byte {
	t.Helper()
	path := filepath.Join("testdata", name)
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		data = build()
		t.Errorf("%s was missing, and is written now", path)
		err = errors.Join(os.MkdirAll("testdata", 0o755), os.WriteFile(path, data, 0o644))
	}
	if err != nil {
		t.Error(err)
	}
	return data
}
