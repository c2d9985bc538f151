// Package replay sends recorded events through a pipeline, and writes its results.
package replay

import (
	"errors"
	"fmt"
	"time"

	"golang.org/x/text/encoding"

	"github.com/sash/sash/batch"
	"github.com/sash/sash/cmd/loadgen/internal/cell"
	"github.com/sash/sash/cmd/loadgen/internal/measure"
	"github.com/sash/sash/window"
)

// Stdin is the name of standard input, and of standard output.
const Stdin = "-"

// Options describes a replay. Each field is the flag of that name.
type Options struct {
	Input string

	Window window.Spec
	Agg    measure.List
	Lag    *time.Duration // nil: no row is late
	Shards int

	Key, Value, Time string
	TimeUnit         time.Duration
	DateOrder        cell.DateOrder
	Decimal          byte
	Delimiter        rune
	Encoding         encoding.Encoding
	Missing          []string

	Out, Late, Report string
	CPUProfile        string // written by the caller
	Checkpoint        string
	CheckpointEvery   time.Duration
}

// Validate returns an error for options that do not go together.
func (o Options) Validate() error {
	byCount := o.Window.Kind() == window.KindCount
	switch {
	case o.Window == window.Spec{}:
		return errors.New("--window is required, as in --window 1m or --window 100/10")
	case !byCount && o.Time == "":
		return fmt.Errorf("--window %v goes by time: name the column of timestamps with --time", o.Window)
	case o.Value == "" && !o.Agg.UpTo(measure.Count):
		return fmt.Errorf("--agg %v needs values: name their column with --value", o.Agg)
	case o.Lag != nil && byCount:
		return fmt.Errorf("--lag %v does not apply to --window %v, which goes by count", *o.Lag, o.Window)
	case o.Lag != nil && (*o.Lag < 0 || *o.Lag > window.MaxDuration):
		return fmt.Errorf("--lag %v is not from 0s to %v", *o.Lag, window.MaxDuration)
	case o.Shards < 1 || o.Shards > batch.MaxShards:
		return fmt.Errorf("--shards %d is not from 1 to %d", o.Shards, batch.MaxShards)
	case o.Late == Stdin || o.Report == Stdin:
		return errors.New("--late and --report need a file's name, not -")
	case o.Checkpoint == "":
	case o.Input == Stdin || o.toStdout():
		return errors.New("--checkpoint needs an input file and --out FILE, since it goes back in both")
	case o.Report != "":
		return errors.New("--report does not go with --checkpoint: a resumed run sees only some of the results")
	case o.CheckpointEvery <= 0:
		return fmt.Errorf("--checkpoint-every %v is not above 0s", o.CheckpointEvery)
	}
	if err := o.checkPaths(); err != nil {
		return err
	}
	return o.Window.Validate()
}

func (o Options) toStdout() bool { return o.Out == "" || o.Out == Stdin }

func (o Options) timeMode() batch.Time {
	if o.Lag == nil {
		return batch.Manual()
	}
	return batch.EventTime(*o.Lag).Recorded()
}
