package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"time"

	"github.com/sash/sash/window"
)

const (
	// replayRows makes a file of 5 MB.
	replayRows = 1 << 17
	// replayBatch is the rows that loadgen sends at once. No flag changes it.
	replayBatch = 2048
)

// replayCells has each kind of window with a sum, and each other family of
// aggregate in a tiny and a large window. Each sample is a process, so they are few.
func replayCells() (cells []row) {
	add := func(agg, name string, spec window.Spec, distinct int) {
		cells = append(cells, cell(fmt.Sprintf("replay/%s/%s/%d", agg, name, distinct), replayBatch, true, replayCell(agg, spec, distinct)))
	}
	for _, s := range keyedShapes() {
		for _, n := range keyCounts(s) {
			add("sum", s.name, s.spec(time.Duration(n)), n)
		}
	}
	for _, agg := range []string{"max", "var", "p99", "first", "distinct", "concat"} {
		add(agg, "count-4x2", window.SlidingCount(4, 2), 1000)
		add(agg, "count-4000x100", window.SlidingCount(4000, 100), 1)
	}
	return cells
}

func keyCounts(s shape) []int {
	switch s.name {
	case "count-10x1", "tumbling-sparse":
		return []int{1, 30_000}
	case "session-short":
		return []int{100, 30_000}
	}
	return []int{100}
}

// buildLoadgen builds it in the user's cache, where the next run finds it up to date.
var buildLoadgen = sync.OnceValues(func() (string, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	path := filepath.Join(cache, "sash-bench", "loadgen.exe") // Windows needs the suffix
	if output, err := exec.Command("go", "build", "-C", "..", "-o", path, "./cmd/loadgen").CombinedOutput(); err != nil {
		return "", fmt.Errorf("building loadgen, which must be done from the folder bench: %w\n%s", err, output)
	}
	return path, nil
})

// writeEvents writes rows that are a nanosecond apart. Their values are small
// enough for a percentile to be exact.
func writeEvents(m *match, distinct int) (path string, err error) {
	dir, err := os.MkdirTemp("", "sash-bench")
	if err != nil {
		return "", err
	}
	m.cleanup = append(m.cleanup, func() { check(os.RemoveAll(dir)) })
	text, values := []byte("time,key,value\n"), randomValues[int64](replayRows)
	for i, key := range randomKeys(replayRows, distinct, intKey) {
		text = fmt.Appendf(text, "1970-01-01T00:00:00.%09dZ,%d,%d\n", i, key, values[i]/10)
	}
	path = filepath.Join(dir, "events.csv")
	return path, os.WriteFile(path, text, 0o600)
}

func replayCell(agg string, spec window.Spec, distinct int) func(*match) error {
	return func(m *match) error {
		loadgen, buildErr := buildLoadgen()
		path, err := writeEvents(m, distinct)
		if err = cmp.Or(buildErr, err); err != nil {
			return err
		}
		args := []string{"replay", path, "--window", spec.String(), "--agg", agg, "--key", "key", "--value", "value"}
		if spec.Kind() != window.KindCount {
			args = append(args, "--time", "time", "--lag", "0s")
		}
		replay := func(out io.Writer) error {
			cmd := exec.Command(loadgen, args...)
			cmd.Stdout = out
			return cmd.Run()
		}
		// The rival starts no process, so the time that takes is left out.
		var took time.Duration
		start := min(timeOf(exec.Command(loadgen, "--version").Run), timeOf(exec.Command(loadgen, "--version").Run))
		m.addByHand(
			func() int { took = timeOf(func() error { return replay(nil) }); return replayRows },
			func() int { check(replayByHand(path, agg, spec, io.Discard)); return replayRows })
		m.heats[0].sash.figure = func() float64 { return float64(took-start) / replayRows }
		var got, want bytes.Buffer
		if err := errors.Join(replay(&got), replayByHand(path, agg, spec, &want)); err != nil {
			return err
		}
		m.figures["results a row"] = float64(bytes.Count(got.Bytes(), []byte("\n"))) / replayRows
		return digestLines(got.Bytes(), agg).check(digestLines(want.Bytes(), agg))
	}
}

func timeOf(work func() error) time.Duration {
	start := time.Now()
	check(work())
	return time.Since(start)
}

// digestLines takes in the last field of each whole window: a number to two
// places, or the length of a text.
func digestLines(lines []byte, agg string) *digest {
	var d digest
	for line := range bytes.Lines(lines) {
		_, value, whole := bytes.Cut(line, []byte(`"partial":false,"`+agg+`":`))
		if !whole {
			continue
		}
		number := float64(len(value))
		if value[0] != '"' {
			check(json.Unmarshal(bytes.TrimRight(value, "}\n"), &number))
		}
		d.add(int64(math.Floor(100*number + 1/math.Pi))) // no exact result lies on such an edge
	}
	return &d
}
