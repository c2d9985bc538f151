package faults

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var (
	plant  = flag.Bool("plant", false, "plant the faults")
	hang   = flag.Duration("hang", time.Minute, "how long a package's tests may take before they count as hung")
	runner = flag.String("runner", "", "a `program`, such as nice, to run each build and test through")
)

const root = "../.."

// A fault replaces a text that stands once in its file.
type fault struct {
	name, file string
	form       form
	old, new   string
}

// A form is the switch around a fault, as a format of its name, old and new.
type form string

const (
	condition form = "(planted(%[1]q) && (%[3]s) || !planted(%[1]q) && (%[2]s))"
	statement form = "if planted(%[1]q) { %[3]s } else { %[2]s }"
)

const switchboard = `package %s

import "os"

var plantedFault = os.Getenv("SASH_FAULT")

func planted(name string) bool { return name == plantedFault }
`

// overlay writes the files with their switches, and returns the list of them for go build.
func overlay(t *testing.T, pkg string, faults []fault) string {
	sources := map[string]string{ // so that every package takes rapid's flags
		pkg + "/planted_test.go": "package " + path.Base(pkg) + `; import _ "pgregory.net/rapid"`,
	}
	for _, f := range faults {
		if sources[f.file] == "" {
			source, err := os.ReadFile(filepath.Join(root, f.file))
			require.NoError(t, err)
			sources[f.file] = string(source)
			sources[path.Dir(f.file)+"/planted.go"] = fmt.Sprintf(switchboard, path.Base(path.Dir(f.file)))
		}
		if assert.Equal(t, 1, strings.Count(sources[f.file], f.old), "%s: %q must stand once in %s", f.name, f.old, f.file) {
			sources[f.file] = strings.Replace(sources[f.file], f.old, fmt.Sprintf(string(f.form), f.name, f.old, f.new), 1)
		}
	}
	dir, replace := t.TempDir(), map[string]string{}
	for file, source := range sources {
		replace[file] = filepath.Join(dir, strings.ReplaceAll(file, "/", "_"))
		require.NoError(t, os.WriteFile(replace[file], []byte(source), 0o600))
	}
	list, err := json.Marshal(map[string]map[string]string{"Replace": replace})
	require.NoError(t, err)
	name := filepath.Join(dir, "overlay.json")
	require.NoError(t, os.WriteFile(name, list, 0o600))
	return name
}

func run(dir, faultName string, args ...string) (string, error) {
	args = append(strings.Fields(*runner), args...)
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Dir, cmd.Env = filepath.Join(root, dir), append(os.Environ(), "SASH_FAULT="+faultName)
	out, err := cmd.CombinedOutput()
	return string(out), err
}

var verdict = regexp.MustCompile(`(?m)^(--- FAIL: \S+|panic: .*|fatal error: .*)`)

func TestEachFaultFailsATest(t *testing.T) {
	if !*plant {
		t.Skip("slow: run with -plant")
	}
	for pkg, faults := range table {
		t.Run(path.Base(pkg), func(t *testing.T) {
			binary := filepath.Join(t.TempDir(), "tests.exe")
			out, err := run(".", "", "go", "test", "-c", "-vet=off", "-tags=pause", "-overlay", overlay(t, pkg, faults), "-o", binary, "./"+pkg)
			require.NoError(t, err, out)
			tests := []string{binary, "-test.failfast", "-test.timeout=" + hang.String(), "-rapid.shrinktime=1ms", "-rapid.nofailfile"}
			out, err = run(pkg, "", tests...)
			require.NoError(t, err, "with no fault on:\n%s", out)
			for _, f := range faults {
				t.Run(f.name, func(t *testing.T) {
					out, err := run(pkg, f.name, tests...)
					require.Error(t, err, "no test failed")
					require.Regexp(t, verdict, out)
					t.Log("caught by", verdict.FindString(out))
				})
			}
		})
	}
}

func TestEachFaultStillHasItsPlace(t *testing.T) {
	for pkg, faults := range table {
		overlay(t, pkg, faults)
	}
}
