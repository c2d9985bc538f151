package sash_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// files returns the contents of the files whose slash-separated paths match.
func files(t *testing.T, pattern string) map[string]string {
	found, wanted := map[string]string{}, regexp.MustCompile(pattern)
	require.NoError(t, fs.WalkDir(os.DirFS("."), ".", func(path string, _ fs.DirEntry, err error) error {
		if err == nil && wanted.MatchString(path) {
			var data []byte
			data, err = os.ReadFile(path)
			found[path] = string(data)
		}
		return err
	}))
	require.NotEmpty(t, found)
	return found
}

func withoutLayout(code string) string { return strings.Join(strings.Fields(code), " ") }

// Each Go snippet is an excerpt of an example, which is compiled and run.
func TestSnippetsAreCompiled(t *testing.T) {
	var examples strings.Builder
	for _, code := range files(t, `(^|/)examples?(_test|/.*)\.go$`) {
		examples.WriteString(withoutLayout(code))
	}
	for path, page := range files(t, `\.md$`) {
		for _, snippet := range regexp.MustCompile("(?s)```go\n(.*?)```").FindAllStringSubmatch(page, -1) {
			if !strings.Contains(examples.String(), withoutLayout(snippet[1])) {
				t.Errorf("%s has a snippet that is in no example:\n%s", path, snippet[1])
			}
		}
	}
}

func TestLinksLeadSomewhere(t *testing.T) {
	for path, page := range files(t, `\.md$`) {
		page = regexp.MustCompile("(?s)```.*?```|`[^`]*`").ReplaceAllString(page, "code")
		for _, link := range regexp.MustCompile(`\]\(([^):#]+)(#[^)]*)?\)`).FindAllStringSubmatch(page, -1) {
			_, err := os.Stat(filepath.Join(filepath.Dir(path), link[1]))
			require.NoError(t, err, path)
		}
	}
}
