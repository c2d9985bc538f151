package jetstream

import (
	"context"
	"fmt"
	"strconv"

	js "github.com/nats-io/nats.go/jetstream"
)

// PartitionStats is the state of one partition. Its owner's part may be a fifth
// of a lease old.
type PartitionStats struct {
	Owner    string // the worker's ID, or "" if it has none
	Lag      uint64 // messages not yet read
	Rejected uint64 // messages set aside, and still in the output stream
}

// Stats returns the state of each partition, as the cluster has it.
func (j *Job) Stats(ctx context.Context) ([]PartitionStats, error) {
	stats := make([]PartitionStats, j.config.Partitions)
	for partition := range stats {
		read := func(ctx context.Context) error { return j.readStats(ctx, partition, &stats[partition]) }
		if err := j.retry(ctx, read); err != nil {
			return nil, fmt.Errorf("jetstream: partition %d: %w", partition, err)
		}
	}
	return stats, nil
}

// readStats sets *s to the state of one partition.
func (j *Job) readStats(ctx context.Context, partition int, s *PartitionStats) error {
	name := strconv.Itoa(partition)
	c, _, err := j.readClaim(ctx, partition)
	if err != nil {
		return err
	}
	if c.Position == 0 { // it has no owner, or one that has just begun
		head, err := j.checkpoints(name).head(ctx)
		if err != nil {
			return err
		}
		c.Position, _ = strconv.ParseUint(head.Header.Get(headerPosition), 10, 64) // 0 before the first checkpoint
	}
	input, err := j.inputs[partition].Info(ctx)
	if err != nil {
		return err
	}
	rejected := j.subject("rejected", name)
	output, err := j.output.Info(ctx, js.WithSubjectFilter(rejected))
	if err != nil {
		return err
	}
	*s = PartitionStats{
		Owner:    c.Owner,
		Lag:      input.State.LastSeq - min(c.Position, input.State.LastSeq),
		Rejected: output.State.Subjects[rejected],
	}
	return nil
}
