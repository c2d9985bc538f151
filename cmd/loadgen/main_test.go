package main

import (
	"bufio"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// asCommand makes the test binary act as loadgen, for tests that need a process.
const asCommand = "LOADGEN_TEST_AS_COMMAND"

func TestMain(m *testing.M) {
	if os.Getenv(asCommand) != "" {
		main()
	}
	os.Exit(m.Run())
}

func process(t *testing.T, line string, more ...string) *exec.Cmd {
	self, err := os.Executable()
	require.NoError(t, err)
	cmd := exec.CommandContext(t.Context(), self, append(strings.Fields(line), more...)...)
	cmd.Env = append(os.Environ(), asCommand+"=1", "GORACE=atexit_sleep_ms=0")
	return cmd
}

type outcome struct {
	code           int
	stdout, stderr string
}

// loadgen runs the command in this process. Paths go in more, as they may hold spaces.
func loadgen(t *testing.T, stdin, line string, more ...string) outcome {
	var stdout, stderr strings.Builder
	code := command{stdin: strings.NewReader(stdin), stdout: &stdout, stderr: &stderr}.main(t.Context(), append(strings.Fields(line), more...))
	return outcome{code, stdout.String(), stderr.String()}
}

func succeed(t *testing.T, stdin, line string, more ...string) outcome {
	t.Helper()
	o := loadgen(t, stdin, line, more...)
	require.Equal(t, exitOK, o.code, o.stderr)
	return o
}

func read(t *testing.T, path string) string {
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(data)
}

func write(t *testing.T, path, text string) string {
	require.NoError(t, os.WriteFile(path, []byte(text), 0o666))
	return path
}

func TestUsageErrorsNameTheFlagAndExitWith2(t *testing.T) {
	for line, want := range map[string]string{
		"walk":                         `no command "walk"`,
		"--colour":                     "--colour",
		"--window 3/10":                `"3/10" for "--window"`,
		"--agg avg":                    `no aggregate "avg"`,
		"--agg sum --agg max":          "as in --agg count,sum",
		"replay - --key a --key b":     "a key is one column",
		"--keys 0":                     "--keys 0 is not from 1",
		"--keys 1,000":                 "write 1,000 as 1000",
		"--shards 1,999":               "--shards 999",
		"--rate fast":                  "want a whole number",
		"--dist normal":                "want one of hot, uniform, zipf",
		"--burst 5":                    "--burst 5 needs --rate",
		"--shed":                       "--shed needs --batch 1",
		"--disorder NaN":               "--disorder NaN",
		"--disorder 0.1 --window 5":    "goes by count",
		"--lag 1s":                     "needs --disorder",
		"--keys 1,2 --cpuprofile x":    "not a sweep",
		"run events.csv":               "loadgen replay",
		"sample --rows -1":             "--rows -1",
		"replay --window 3":            "takes one file",
		"replay -":                     "--window is required",
		"replay - --window 1s":         "--time",
		"replay - --window 3 --agg p5": "--value",

		"replay - --window 3 --lag 1s":                     "goes by count",
		"replay - --window 3 --offset 1s":                  "--offset 1s",
		"replay - --window 1s --time t --lag -1s":          "--lag -1s",
		"replay - --window 3 --time-unit days":             "ms, ns, s, us",
		"replay - --window 3 --encoding klingon":           "windows-1252",
		"replay - --window 3 --delimiter ab":               "one character",
		"replay - --window 3 --checkpoint d --out o":       "needs an input file",
		"replay in --window 3 --checkpoint-every 1s":       "needs --checkpoint",
		"replay in --window 3 --out ./in":                  "the same file as the input",
		"replay in --window 1s --time t --out o --late o ": "the same file as --out",
	} {
		o := loadgen(t, "", line)
		assert.Equal(t, exitUsage, o.code, line)
		assert.Contains(t, o.stderr, want, line)
		assert.Empty(t, o.stdout, line)
	}
}

func TestHelpAndVersion(t *testing.T) {
	assert.Contains(t, succeed(t, "", "--help").stdout, "--rate N")
	assert.Contains(t, succeed(t, "", "help replay").stdout, "--time-unit UNIT")
	assert.Contains(t, succeed(t, "", "--version").stdout, runtime.Version())
}

func TestTheExamplesOfHelpWork(t *testing.T) {
	t.Chdir(t.TempDir())
	write(t, "requests.csv", succeed(t, "", "sample --rows 2k").stdout)
	ran := 0
	for line := range strings.Lines(runHelp + replayHelp) {
		line, isExample := strings.CutPrefix(line, "    loadgen ")
		if line, _, _ = strings.Cut(line, "&&"); !isExample || strings.HasPrefix(line, "sample") {
			continue
		}
		if !strings.HasPrefix(line, "replay") {
			line += " --duration 5ms --keys 100"
		}
		succeed(t, "", line)
		ran++
	}
	assert.Equal(t, 8, ran)
}

func TestRunPrintsTheFieldsThatScriptsRead(t *testing.T) {
	var got struct {
		Events, Results *int64
		PerSecond       *float64 `json:"events_per_second"`
		Allocs          *float64 `json:"allocs_per_event"`
		Verified        bool
	}
	require.NoError(t, json.Unmarshal([]byte(succeed(t, "", "run --json --window 10 --rate 100k --duration 50ms").stdout), &got))
	assert.True(t, got.Verified && got.Events != nil && got.Results != nil && got.PerSecond != nil && got.Allocs != nil)
}

func TestEveryShapeOfLoadVerifies(t *testing.T) {
	const byCount, byTime = "77 100/7 ", "5ms 9ms/3ms 10ms/3ms session:1ms batch:50/2ms"
	for flags, specs := range map[string]string{
		"--agg sum":                                   byCount + byTime,
		"--agg count --batch 1 --dist zipf":           byCount + byTime,
		"--agg min,mean --key-type string --dist hot": byCount + byTime,
		"--agg p99,distinct --rate 100k --burst 300":  byCount + byTime,
		"--batch 1 --shed":                            byCount + byTime,
		"--disorder 0.3 --lag 100us":                  byTime,
	} {
		for spec := range strings.FieldsSeq(specs) {
			t.Run(flags+"/"+spec, func(t *testing.T) {
				var got struct {
					Events, Results int64
					Verified        bool
				}
				o := succeed(t, "", "--json --keys 37 --producers 2 --shards 2 --batch 100 --duration 20ms --window "+spec+" "+flags)
				require.NoError(t, json.Unmarshal([]byte(o.stdout), &got))
				assert.True(t, got.Verified)
				assert.Equal(t, got.Events > 0, got.Results > 0)
			})
		}
	}
}

func TestAWithheldResultFailsTheCommand(t *testing.T) {
	var stdout, stderr strings.Builder
	withhold := 1
	c := command{stdout: &stdout, stderr: &stderr, fault: func() (n int) {
		n, withhold = withhold, 0
		return n
	}}
	assert.Equal(t, exitFailure, c.main(t.Context(), strings.Fields("--json --window 10 --duration 100ms")))
	assert.Contains(t, stdout.String(), `"verified":false`)
	assert.Contains(t, stderr.String(), "do not match")
}

func TestASweepHasARowAndPlotsForEachRun(t *testing.T) {
	page := filepath.Join(t.TempDir(), "sweep.html")
	o := succeed(t, "", "--keys 10,1k --batch 1,64 --window 2ms --duration 20ms --report", page)
	assert.Regexp(t, `keys +batch +events/s.*\n +10 +1 .*yes\n +10 +64 .*yes\n +1,000 +1 .*yes\n +1,000 +64 .*yes\n$`, o.stdout)
	html := read(t, page)
	assert.Equal(t, 4, strings.Count(html, "Latency by percentile"))
	assert.Contains(t, html, "<b>Events a second</b>")
	assert.Contains(t, html, "<svg")
}

func TestProfilesAreWritten(t *testing.T) {
	cpu, heap := filepath.Join(t.TempDir(), "cpu"), filepath.Join(t.TempDir(), "heap")
	succeed(t, "", "--duration 10ms", "--cpuprofile", cpu, "--memprofile", heap)
	for _, path := range []string{cpu, heap} {
		assert.True(t, strings.HasPrefix(read(t, path), "\x1f\x8b"), "%s is not gzipped", path)
	}
}

func TestAClosedPipeEndsQuietly(t *testing.T) {
	cmd := process(t, "replay --window 1", sampleFile(t, 20_000))
	var stderr strings.Builder
	cmd.Stderr = &stderr
	stdout, err := cmd.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())
	_, err = bufio.NewReader(stdout).ReadString('\n')
	require.NoError(t, err)
	require.NoError(t, stdout.Close())
	assert.NoError(t, cmd.Wait())
	assert.Empty(t, stderr.String())
}

func TestCtrlCDrainsAReplayWhoseInputIsSilent(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("a process cannot be sent an interrupt")
	}
	cmd := process(t, "replay - --window 1h --time time")
	var stdout, stderr strings.Builder
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	stdin, err := cmd.StdinPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())
	require.NoError(t, writeSample(t.Context(), stdin, 100_000)) // more than all the buffers hold
	require.NoError(t, cmd.Process.Signal(os.Interrupt))
	require.Error(t, cmd.Wait())
	assert.Equal(t, exitInterrupted, cmd.ProcessState.ExitCode())
	assert.Contains(t, stdout.String(), `"partial":true`)
	assert.Contains(t, stderr.String(), "interrupted")
}
