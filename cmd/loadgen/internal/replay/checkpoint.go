package replay

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"

	"github.com/sash/sash/batch/store"
	"github.com/sash/sash/window"
)

// checkpointFormat is raised by any change that an older release would misread.
const checkpointFormat = 1

// position is how far a job has come. It is stored as one line of JSON, which
// the pipeline's snapshot follows.
type position struct {
	Format int `json:"format"`
	// Job holds everything that decides the results. It must match to resume.
	Job      map[string]string `json:"job"`
	Rows     int64             `json:"rows"`
	Out      mark              `json:"out"`
	Late     mark              `json:"late"`
	Finished bool              `json:"finished"`

	snapshot []byte
}

// checkpoints keeps the position of one job.
type checkpoints struct {
	dir     string
	store   *store.File
	version store.Version
	job     map[string]string
}

// openCheckpoints returns the last position saved, or the zero one if there is none.
func openCheckpoints(ctx context.Context, o Options) (_ *checkpoints, last position, err error) {
	c := &checkpoints{dir: o.Checkpoint}
	if c.job, err = describeJob(o); err != nil {
		return nil, last, err
	}
	if c.store, err = store.OpenFile(c.dir); err != nil {
		if errors.Is(err, window.ErrSnapshotDamaged) || errors.Is(err, window.ErrSnapshotNewer) {
			err = c.refusal(err)
		}
		return nil, last, err
	}
	if last, err = c.load(ctx); err != nil {
		return nil, last, errors.Join(c.refusal(err), c.store.Close())
	}
	return c, last, nil
}

func (c *checkpoints) refusal(cause error) error {
	return fmt.Errorf("cannot resume from %s: %w (to start afresh, name an empty directory)", c.dir, cause)
}

func (c *checkpoints) load(ctx context.Context) (last position, err error) {
	data, version, err := c.store.Load(ctx)
	if c.version = version; err != nil || version == 0 {
		return last, err
	}
	line, snapshot, _ := bytes.Cut(data, []byte("\n"))
	err = json.Unmarshal(line, &last)
	switch {
	case last.Format > checkpointFormat:
		return last, fmt.Errorf("its format %d is that of a later release", last.Format)
	case err != nil || last.Format < 1:
		return last, errors.New("it is not a checkpoint of loadgen replay")
	}
	for _, name := range slices.Sorted(maps.Keys(c.job)) {
		if was, is := last.Job[name], c.job[name]; was != is {
			return last, fmt.Errorf("it was made with %s %q, not %q", name, was, is)
		}
	}
	last.snapshot = snapshot
	return last, nil
}

func (c *checkpoints) save(ctx context.Context, p position) error {
	p.Format, p.Job = checkpointFormat, c.job
	line, err := json.Marshal(p)
	if err != nil {
		return err
	}
	if c.version, err = c.store.Save(ctx, slices.Concat(line, []byte("\n"), p.snapshot), c.version); err != nil {
		return fmt.Errorf("saving a checkpoint: %w", err)
	}
	return nil
}

// describeJob leaves out what has its default, so that a later flag needs no new format.
func describeJob(o Options) (map[string]string, error) {
	digest, err := digestFile(o.Input)
	job := map[string]string{
		"input": digest, "--window": o.Window.String(), "--agg": o.Agg.String(),
		"--key": o.Key, "--value": o.Value, "--time": o.Time, "--date-order": o.DateOrder.String(),
	}
	set := func(name string, given bool, value string) {
		if job[name] = ""; given {
			job[name] = value
		}
	}
	set("--lag", o.Lag != nil, fmt.Sprint(o.Lag))
	set("--late", o.Late != "", "FILE")
	set("--time-unit", o.TimeUnit != 0, o.TimeUnit.String())
	set("--decimal", o.Decimal != 0, string(rune(o.Decimal)))
	set("--delimiter", o.Delimiter != 0, string(o.Delimiter))
	set("--encoding", o.Encoding != nil, fmt.Sprint(o.Encoding))
	set("--missing", len(o.Missing) > 0, fmt.Sprintf("%q", o.Missing))
	return job, err
}

func digestFile(path string) (_ string, err error) {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return "", fmt.Errorf("--checkpoint needs an input that can be read again, and %s is not a file", path)
	}
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer func() { err = errors.Join(err, file.Close()) }()
	sum := sha256.New()
	_, err = io.Copy(sum, file)
	return fmt.Sprintf("sha256:%x", sum.Sum(nil)), err
}
