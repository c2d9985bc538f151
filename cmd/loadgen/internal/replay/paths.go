package replay

import (
	"fmt"
	"os"
	"path/filepath"
)

// checkPaths refuses to write over the input, or two outputs over each other.
func (o Options) checkPaths() error {
	files := []struct{ role, path string }{{"the input", o.Input}, {"--out", o.Out}, {"--late", o.Late}, {"--report", o.Report}, {"--cpuprofile", o.CPUProfile}}
	for i, file := range files {
		for _, earlier := range files[:i] {
			if file.path != "" && file.path != Stdin && sameFile(file.path, earlier.path) {
				return fmt.Errorf("%s %q is the same file as %s", file.role, file.path, earlier.role)
			}
		}
	}
	return nil
}

func sameFile(a, b string) bool {
	if info, err := os.Stat(a); err == nil {
		other, err := os.Stat(b)
		return err == nil && info.Mode().IsRegular() && os.SameFile(info, other)
	}
	a, errA := filepath.Abs(a)
	b, errB := filepath.Abs(b)
	return errA == nil && errB == nil && a == b
}
