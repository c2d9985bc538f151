package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sash/sash/batch/store"
	"github.com/sash/sash/internal/testkit"
)

const jobFiles = " in.csv --out out --late late --checkpoint state"

func sortedLines(t *testing.T, path string) []string {
	return slices.Sorted(strings.Lines(read(t, path)))
}

// assertUninterrupted compares the outputs with those of a run with no checkpoint.
func assertUninterrupted(t *testing.T, job string) {
	succeed(t, "", job+" in.csv --out want-out --late want-late")
	require.NotEmpty(t, read(t, "want-out"))
	assert.Equal(t, sortedLines(t, "want-out"), sortedLines(t, "out"))
	assert.Equal(t, sortedLines(t, "want-late"), sortedLines(t, "late"))
}

// tree returns the files of the working directory, with when they last changed.
func tree(t *testing.T) map[string]string {
	files := map[string]string{}
	require.NoError(t, filepath.Walk(".", func(path string, info fs.FileInfo, err error) error {
		if err == nil && !info.IsDir() {
			files[path] = info.ModTime().String() + read(t, path)
		}
		return err
	}))
	return files
}

func TestAJobKilledAtRandomEndsWithEachLineOnce(t *testing.T) {
	for _, flags := range []string{
		"--window 3s/1s --lag 100ms --value status",
		"--window session:200ms --lag 50ms --value ms --agg count,p99,first,last,distinct",
		"--window 7/3 --value status --agg concat",
	} {
		t.Run(flags, func(t *testing.T) {
			t.Chdir(t.TempDir())
			write(t, "in.csv", succeed(t, "", "sample --rows 60k").stdout)
			job := "replay --time time --key route " + flags
			kills := 0
			for finished := false; !finished; {
				before := outputSize()
				cmd := process(t, job+jobFiles+" --checkpoint-every 1ms --shards "+strconv.Itoa(1+rand.IntN(4)))
				var stderr strings.Builder
				cmd.Stderr = &stderr
				require.NoError(t, cmd.Start())
				exited := make(chan error, 1)
				go func() { exited <- cmd.Wait() }()
				// The moment goes by progress, so that it falls inside the job on any machine.
				for target := before + rand.Int64N(400_000); len(exited) == 0 && outputSize() < target; {
					time.Sleep(rand.N(2 * time.Millisecond))
				}
				_ = cmd.Process.Kill() // it may have finished
				if finished = <-exited == nil; !finished {
					require.NotContains(t, stderr.String(), "loadgen:")
					kills++
				}
			}
			assert.Positive(t, kills)
			assertUninterrupted(t, job)

			before := tree(t)
			assert.Contains(t, succeed(t, "", job+jobFiles).stderr, "nothing has changed")
			assert.Equal(t, before, tree(t))
		})
	}
}

func outputSize() int64 {
	info, err := os.Stat("out")
	if err != nil {
		return 0
	}
	return info.Size()
}

// interruptAtCheckpoint is a context that is cancelled once a checkpoint exists.
type interruptAtCheckpoint struct {
	context.Context
}

func (interruptAtCheckpoint) Err() error {
	if _, err := os.Stat(filepath.Join("state", "checkpoint")); err == nil {
		return context.Canceled
	}
	return nil
}

// storedJobs have a checkpoint in testdata that every release must resume.
var storedJobs = map[string]string{
	"basic-1":  "replay --window 4s/2s --lag 100ms --time t --time-unit ms --key k --value v",
	"full-1":   "replay --window 4s/2s --lag 100ms --time t --time-unit ms --key k --value v --agg sum,var,p50,first,last,distinct",
	"concat-1": "replay --window 1500/1000 --key k --value v --agg concat",
}

// writeStoredInput writes the input of the stored jobs, which must never change.
func writeStoredInput(t *testing.T) {
	text := []byte("t,k,v\n")
	for i := range 3000 {
		at := i * 3
		if i%500 == 499 {
			at = 0
		}
		text = fmt.Appendf(text, "%d,%c,%d\n", at, "aab"[i%3], 7+i%3)
	}
	write(t, "in.csv", string(text))
}

// startStoredJob moves to a directory that holds the files of an interrupted job.
func startStoredJob(t *testing.T, name string) (job string) {
	dir := t.TempDir()
	interrupt := sync.OnceFunc(func() {
		t.Run("sample", func(t *testing.T) {
			t.Chdir(dir)
			interruptJob(t, storedJobs[name])
		})
	})
	require.NoError(t, os.Mkdir(filepath.Join(dir, "state"), 0o777))
	for _, file := range []string{"out", "late", "state/checkpoint"} {
		path := filepath.Join(dir, file)
		write(t, path, string(testkit.Sample(t, name+"."+filepath.Base(file), func() []byte {
			interrupt()
			return []byte(read(t, path))
		})))
	}
	t.Chdir(dir)
	write(t, "state/lock", "")
	writeStoredInput(t)
	return storedJobs[name]
}

func interruptJob(t *testing.T, job string) {
	writeStoredInput(t)
	code := command{stdout: io.Discard, stderr: io.Discard}.main(interruptAtCheckpoint{context.Background()}, strings.Fields(job+jobFiles+" --checkpoint-every 1ns"))
	require.Equal(t, exitInterrupted, code)
}

func TestStoredCheckpointsResume(t *testing.T) {
	for name := range storedJobs {
		t.Run(name, func(t *testing.T) {
			job := startStoredJob(t, name)
			assert.Contains(t, succeed(t, "", job+jobFiles+" --shards 2").stderr, "after row 2,048")
			assertUninterrupted(t, job)
		})
	}
}

func TestAnInterruptLeavesOpenWindowsToTheCheckpoint(t *testing.T) {
	t.Chdir(t.TempDir())
	job := storedJobs["basic-1"]
	interruptJob(t, job)
	assert.NotContains(t, read(t, "out"), `"partial":true`)
	succeed(t, "", job+jobFiles)
	assertUninterrupted(t, job)
}

func TestAnotherJobIsRefusedAndLeftUntouched(t *testing.T) {
	replace := func(path, old, by string) func(*testing.T) {
		return func(t *testing.T) { write(t, path, strings.Replace(read(t, path), old, by, 1)) }
	}
	save := func(data string) func(*testing.T) {
		return func(t *testing.T) {
			s, err := store.OpenFile("state")
			require.NoError(t, err)
			_, version, err := s.Load(t.Context())
			require.NoError(t, err)
			_, err = s.Save(t.Context(), []byte(data), version)
			require.NoError(t, errors.Join(err, s.Close()))
		}
	}
	for name, c := range map[string]struct {
		flags  string
		change func(*testing.T)
		want   string
	}{
		"window":       {flags: "--window 5s", want: `--window "4s/2s", not "5s"`},
		"aggregate":    {flags: "--agg sum", want: `--agg "count,sum,min,max,mean", not "sum"`},
		"lag":          {flags: "--lag 1s", want: `--lag "100ms", not "1s"`},
		"column":       {flags: "--time v", want: `--time "t", not "v"`},
		"other output": {flags: "--out other", want: "other"},
		"input":        {change: replace("in.csv", ",a,", ",b,"), want: "made with input"},
		"edited late":  {change: replace("late", "row", "ROW"), want: "late does not start with"},
		"cut output":   {change: replace("out", "\n", ""), want: "out does not start with"},
		"damage":       {change: replace("state/checkpoint", "rows", "cows"), want: "damaged"},
		"later format": {change: save(`{"format":2}`), want: "later release"},
		"foreign":      {change: save("other"), want: "not a checkpoint of loadgen replay"},
	} {
		t.Run(name, func(t *testing.T) {
			job := startStoredJob(t, "basic-1")
			write(t, "out", read(t, "out")+"a line from after the checkpoint\n")
			if c.change != nil {
				c.change(t)
			}
			before := tree(t)
			o := loadgen(t, "", job+jobFiles+" "+c.flags)
			assert.Equal(t, exitFailure, o.code)
			assert.Contains(t, o.stderr, "cannot resume from state")
			assert.Contains(t, o.stderr, c.want)
			assert.Equal(t, before, tree(t))
		})
	}
}
