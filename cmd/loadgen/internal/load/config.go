// Package load drives a pipeline with generated events, measures it, and checks
// its results against what was sent.
package load

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/sash/sash/batch"
	"github.com/sash/sash/cmd/loadgen/internal/measure"
	"github.com/sash/sash/window"
)

// Distribution says how events are spread over keys.
type Distribution string

// The distributions.
const (
	Uniform Distribution = "uniform"
	Zipf    Distribution = "zipf" // with exponent 1.1
	Hot     Distribution = "hot"  // nine events in ten go to one key
)

// KeyType is the Go type of the keys.
type KeyType string

// The key types.
const (
	IntKeys    KeyType = "int"    // int64
	StringKeys KeyType = "string" // of 13 bytes
)

// The limits of a Config.
const (
	MaxKeys      = 50_000_000
	MaxBatch     = 1 << 20
	MaxProducers = 1024
	MaxRate      = 10_000_000_000
	MaxDuration  = 7 * 24 * time.Hour
)

// Config describes one run. Each field with a JSON name is the flag of that name.
type Config struct {
	Window       window.Spec   `json:"window"`
	Agg          measure.List  `json:"agg"`
	Keys         int64         `json:"keys"`
	KeyType      KeyType       `json:"key_type"`
	Distribution Distribution  `json:"dist"`
	Producers    int64         `json:"producers"`
	Shards       int64         `json:"shards"`
	Batch        int64         `json:"batch"`
	Rate         int64         `json:"rate"` // 0: closed loop
	Burst        int64         `json:"burst"`
	Disorder     float64       `json:"disorder"` // above 0, the run is in event time
	Lag          time.Duration `json:"lag_ns"`
	Shed         bool          `json:"shed"`
	Duration     time.Duration `json:"duration_ns"`

	// The profiles cover the measured part alone. Either may be nil.
	CPUProfile, MemProfile io.Writer `json:"-"`
	// Progress may be a terminal, for a line of status.
	Progress io.Writer `json:"-"`
	// Fault, for tests of the measurement itself, runs at the start of each call
	// of the sink. It may stall, and returns how many results to withhold.
	Fault func() (withheld int) `json:"-"`

	simulated bool // the clock is, so it stands still while a producer runs
}

// Validate returns an error that names the first flag that is wrong.
func (c Config) Validate() error {
	return cmp.Or(
		c.Window.Validate(),
		within("keys", c.Keys, 1, MaxKeys),
		within("producers", c.Producers, 1, MaxProducers),
		within("shards", c.Shards, 1, batch.MaxShards),
		within("batch", c.Batch, 1, MaxBatch),
		within("rate", c.Rate, 0, MaxRate),
		within("burst", c.Burst, 1, MaxRate),
		within("disorder", c.Disorder, 0, 1),
		within("lag", c.Lag, 0, window.MaxDuration),
		within("duration", c.Duration, time.Millisecond, MaxDuration),
		c.validateCombination(),
	)
}

func within[T int64 | float64 | time.Duration](flag string, value, low, high T) error {
	if value >= low && value <= high {
		return nil
	}
	return fmt.Errorf("--%s %v is not from %v to %v", flag, value, low, high)
}

func (c Config) validateCombination() error {
	switch {
	case c.Burst > 1 && c.Rate == 0:
		return fmt.Errorf("--burst %d needs --rate: without one, events are sent as fast as they can be", c.Burst)
	case c.Shed && c.Batch != 1:
		return fmt.Errorf("--shed needs --batch 1, not %d: only single events can be offered without waiting", c.Batch)
	case c.eventTime() && c.Window.Kind() == window.KindCount:
		return fmt.Errorf("--disorder %v does not apply to --window %v, which goes by count", c.Disorder, c.Window)
	case c.eventTime() && c.Lag == 0:
		return errors.New("--disorder needs a --lag above 0s: events come up to half of it behind")
	case !c.eventTime() && c.Lag != 0:
		return fmt.Errorf("--lag %v needs --disorder: without it, the run is in processing time", c.Lag)
	}
	return nil
}

func (c Config) eventTime() bool { return c.Disorder > 0 }

func (c Config) openLoop() bool { return c.Rate > 0 }

// step is how many events a producer sends between readings of the clock.
func (c Config) step() int64 {
	least := int64(1024)
	if c.openLoop() {
		least = 64
	}
	return (least + c.Batch - 1) / c.Batch * c.Batch
}

func (c Config) pipelineOptions() batch.Options {
	options := batch.Options{Shards: int(c.Shards)}
	if c.eventTime() {
		options.Time = batch.EventTime(c.Lag)
	}
	return options
}
