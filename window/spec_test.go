package window_test

import (
	"encoding/json"
	"flag"
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sash/sash/window"
)

var specTexts = map[string]window.Spec{
	"3":              window.TumblingCount(3),
	"10/3":           window.SlidingCount(10, 3),
	"100ms":          window.TumblingDuration(100 * time.Millisecond),
	"10s/1s":         window.SlidingDuration(10*time.Second, time.Second),
	"1h30m/10m":      window.SlidingDuration(90*time.Minute, 10*time.Minute),
	"24h+18h30m":     window.TumblingDuration(24 * time.Hour).WithOffset(-330 * time.Minute),
	"session:30s":    window.Session(30 * time.Second),
	"batch:500/50ms": window.CountOrDuration(500, 50*time.Millisecond),
}

func TestSpecTextRoundTrips(t *testing.T) {
	for text, spec := range specTexts {
		require.Equal(t, text, spec.String())
		require.Equal(t, spec, mustParse(t, text))
	}
	require.Equal(t, specTexts["batch:500/50ms"], mustParse(t, " Batch: 500 / 50MS "))
}

func TestSpecServesFlagsAndConfigFiles(t *testing.T) {
	var config struct{ Window window.Spec }
	require.NoError(t, json.Unmarshal([]byte(`{"Window":"10/3"}`), &config))
	require.Equal(t, window.SlidingCount(10, 3), config.Window)

	flags := flag.NewFlagSet("", flag.ContinueOnError)
	flags.Var(&config.Window, "window", "")
	require.NoError(t, flags.Parse([]string{"-window", "session:1m"}))
	text, err := json.Marshal(config)
	require.NoError(t, err)
	require.JSONEq(t, `{"Window":"session:1m"}`, string(text))
}

func TestBadSpecNamesFieldAndValue(t *testing.T) {
	for text, want := range map[string]string{
		"":                     `size "" is not a count`,
		"0":                    "size 0 is below 1",
		"3/0":                  "slide 0 is below 1",
		"3/4":                  "slide 4 is above the size 3",
		"-1s":                  "size -1s is below 1ns",
		"10/1s":                `slide "1s" is not a count`,
		"10s/1":                `slide "1" is not a duration`,
		"1d":                   `size "1d" is not`,
		"1073741825":           "size 1073741825 is above the limit",
		"99999999999999999999": `size "99999999999999999999" is not a count from 1 to`,
		"87841h":               "size 87841h0m0s is above the limit",
		"1h/1us":               "slide 1µs puts each event in 3600000000 windows",
		"session:0s":           "gap 0s is below 1ns",
		"batch:0/1s":           "count 0 is below 1",
		"batch:5":              `duration "" is not`,
		"hop:5":                `kind "hop" is not`,
		"10+1s":                "offset 1s needs",
		"1s+x":                 `offset "x" is not`,
	} {
		_, err := window.ParseSpec(text)
		require.ErrorContains(t, err, want, text)
	}
}

func FuzzParseSpec(f *testing.F) {
	for text := range specTexts {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if spec, err := window.ParseSpec(text); err == nil {
			require.Equal(t, spec, mustParse(t, spec.String()))
		}
	})
}

func TestTimeConvertsWithoutWrapping(t *testing.T) {
	instant := time.Date(1969, 7, 20, 20, 17, 40, 5, time.UTC)
	require.Equal(t, instant, window.At(instant).Time())
	require.Equal(t, "1700-01-01T00:00:00Z", window.MinTime.String())
	require.Equal(t, "2250-01-01T00:00:00Z", window.MaxTime.String())
	for _, year := range []int{1, 1400, 1699, 2251, 2600, math.MaxInt32} {
		require.ErrorContains(t, window.At(time.Date(year, 1, 1, 0, 0, 0, 0, time.UTC)).Validate(), "out of range", year)
	}
}
