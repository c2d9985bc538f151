package batch

import (
	"errors"
	"fmt"
)

// sendKind says whether a send brings its own timestamps.
type sendKind bool

const (
	withoutTimes sendKind = false // Send, TrySend and SendBatch
	withTimes    sendKind = true  // SendAt, TrySendAt and SendBatchAt
)

// checkMode returns an error for a send that does not fit the kind of time, or
// that bypasses the feeds.
func (c *core) checkMode(kind sendKind, feed *feedState) error {
	mode := c.options.Time.mode
	switch {
	case kind == withTimes && mode == processingTime:
		return errors.New(
			"batch: Options.Time is processing time, which stamps events itself: use Send, TrySend or SendBatch")
	case kind == withoutTimes && mode != processingTime:
		return fmt.Errorf(
			"batch: Options.Time is %v, which needs timestamps: use SendAt, TrySendAt or SendBatchAt", mode)
	case feed == nil && len(c.feeds) > 0:
		return fmt.Errorf("batch: Options.Feeds is %q, so events go through Pipeline.Feed", c.options.Feeds)
	}
	return nil
}

// checkColumns is checkMode for a send of slices, whose lengths must also agree.
func (c *core) checkColumns(kind sendKind, feed *feedState, keys, times, values int) error {
	if err := c.checkMode(kind, feed); err != nil {
		return err
	}
	if values != keys {
		return fmt.Errorf("batch: got %d values for %d keys", values, keys)
	}
	if kind == withTimes && times != keys {
		return fmt.Errorf("batch: got %d times for %d keys", times, keys)
	}
	return nil
}

// refuse counts events as refused, and returns err. Every send that fails does so
// through it, which keeps [Stats] balanced.
func (c *core) refuse(events int, err error) error {
	c.refused.Add(uint64(events))
	return err
}

// refuseKey refuses a single event whose key is invalid.
func (c *core) refuseKey(invalid error) error {
	return c.refuse(1, fmt.Errorf("batch: %w", invalid))
}

// refuseFrom refuses the invalid event at index, and the rest of the total after it.
func (c *core) refuseFrom(index, total int, invalid error) error {
	return c.refuse(total-index, fmt.Errorf("batch: event %d: %w", index, invalid))
}
