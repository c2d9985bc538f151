package testkit

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"testing"
)

// Sample returns the contents of the named file in testdata. The file is a sample of
// a stored format that every later release must open, so Sample never rewrites it.
// If it is missing, Sample writes what build returns, and fails t for this run.
func Sample(t testing.TB, name string, build func() []byte) []byte {
	t.Helper()
	path := filepath.Join("testdata", name)
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		data = build()
		t.Errorf("%s was missing, and is written now", path)
		mkdirErr := os.MkdirAll("testdata", 0o755)
		writeErr := os.WriteFile(path, data, 0o644)
		err = errors.Join(mkdirErr, writeErr)
	}
	if err != nil {
		t.Error(err)
	}
	return data
}
