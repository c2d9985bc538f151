// Package jetstream runs a [stream] topology as several workers on a NATS
// JetStream cluster, with each result exactly once through failover.
//
// A [Publisher] spreads events over a job's partitions by key. Each [Worker]
// leases some of them, and runs the topology on each. JetStream supplies the
// log, the replication and the compare-and-set; docs/cluster.md has the subjects
// and the server settings that the guarantee needs.
package jetstream

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"hash/fnv"
	"regexp"
	"strconv"
	"time"

	"github.com/nats-io/nats.go"
	js "github.com/nats-io/nats.go/jetstream"
)

const maxPartitions = 256

// ErrChanged is the error of a job whose streams are not what they were made as.
var ErrChanged = errors.New("jetstream: the job has changed")

// Config describes a job. All who open it give the same.
type Config struct {
	// Name is part of every stream's name and subject: letters, digits and hyphens.
	Name string
	// Partitions is from 1 to 256, and fixed for the job's life. It bounds the
	// workers that can share it.
	Partitions int
	// Replicas is the copies of each stream: 3 by default if the server is in a
	// cluster, and otherwise 1. Like Lease, it counts only when the job is made.
	Replicas int
	// Lease is how long a silent worker keeps its partitions: 5 s by default.
	Lease time.Duration
}

// Job is a job's streams. Any goroutine may use it.
type Job struct {
	config   Config
	patience time.Duration // how long retry keeps trying
	conn     *nats.Conn
	js       js.JetStream

	inputs []js.Stream // one for each partition
	ids    []string    // a random ID for each input, by which a recreated stream is noticed
	output js.Stream   // results and rejected messages
	state  js.Stream   // checkpoints, and each partition's count of published messages

	leases      js.KeyValue // a key for each worker, and for each partition that has an owner
	leaseStream js.Stream   // the stream that holds leases
}

var validName = regexp.MustCompile(`^[A-Za-z0-9-]{1,64}$`)

func (c Config) validate() error {
	switch {
	case !validName.MatchString(c.Name):
		return fmt.Errorf("jetstream: Name %q is not 1 to 64 letters, digits and hyphens", c.Name)
	case c.Partitions < 1 || c.Partitions > maxPartitions:
		return fmt.Errorf("jetstream: Partitions %d is out of range: want 1 to %d", c.Partitions, maxPartitions)
	case c.Replicas < 0 || c.Replicas > 5:
		return fmt.Errorf("jetstream: Replicas %d is out of range: want 1 to 5", c.Replicas)
	case c.Lease != 0 && c.Lease < time.Second:
		return fmt.Errorf("jetstream: Lease %v is below 1s", c.Lease)
	}
	return nil
}

// Open returns a job, and makes those of its streams that do not exist. It
// changes none that does, so limits that an operator has set stay. The
// connection remains the caller's.
func Open(ctx context.Context, conn *nats.Conn, config Config) (*Job, error) {
	if err := config.validate(); err != nil {
		return nil, err
	}
	if conn == nil {
		return nil, errors.New("jetstream: the connection is nil")
	}
	config.Lease = cmp.Or(config.Lease, 5*time.Second)
	j := &Job{config: config, conn: conn, patience: defaultPatience}
	if err := j.open(ctx); err != nil {
		return nil, fmt.Errorf("jetstream: open %s: %w", config.Name, err)
	}
	return j, nil
}

// open opens or makes each of the job's streams.
func (j *Job) open(ctx context.Context) (err error) {
	j.js, err = js.New(j.conn)
	if err != nil {
		return err
	}
	if err := j.retry(ctx, j.chooseReplicas); err != nil {
		return err
	}
	partitions := strconv.Itoa(j.config.Partitions)
	j.state, err = j.ensure(ctx, "state", map[string]string{"sash.partitions": partitions}, j.subject("state", ">"))
	if err != nil {
		return err
	}
	if made := j.state.CachedInfo().Config.Metadata["sash.partitions"]; made != partitions {
		return fmt.Errorf("%w: it was made with %s partitions, not %s", ErrChanged, made, partitions)
	}
	j.output, err = j.ensure(ctx, "out", nil, j.subject("out", "*"), j.subject("rejected", "*"))
	if err != nil {
		return err
	}
	for p := range j.config.Partitions {
		metadata := map[string]string{"sash.id": rand.Text()}
		input, err := j.ensure(ctx, "in_"+strconv.Itoa(p), metadata, j.InputSubject(p))
		if err != nil {
			return err
		}
		j.inputs = append(j.inputs, input)
		j.ids = append(j.ids, input.CachedInfo().Config.Metadata["sash.id"])
	}
	return j.retry(ctx, j.openLeases)
}

// openLeases opens or makes the bucket of leases. If it exists, its lease time replaces
// the one in the job's Config.
func (j *Job) openLeases(ctx context.Context) (err error) {
	bucket := j.streamName("leases")
	j.leases, err = j.js.KeyValue(ctx, bucket)
	if errors.Is(err, js.ErrBucketNotFound) {
		config := js.KeyValueConfig{Bucket: bucket, TTL: j.config.Lease, Replicas: j.config.Replicas}
		j.leases, err = j.js.CreateKeyValue(ctx, config)
	}
	if err != nil {
		return err
	}
	j.leaseStream, err = j.js.Stream(ctx, "KV_"+bucket)
	if err != nil {
		return err
	}
	j.config.Lease = j.leaseStream.CachedInfo().Config.MaxAge
	return nil
}

// chooseReplicas fills in the default for Config.Replicas. It first waits for a server,
// since a connection without one cannot tell whether there is a cluster.
func (j *Job) chooseReplicas(ctx context.Context) error {
	if j.config.Replicas > 0 {
		return nil
	}
	if err := j.conn.FlushWithContext(ctx); err != nil {
		return err
	}
	switch {
	case j.conn.ConnectedClusterName() != "":
		j.config.Replicas = 3
	case j.conn.IsConnected():
		j.config.Replicas = 1
	default:
		return nats.ErrDisconnected
	}
	return nil
}

// ensure opens or makes a stream. It leaves direct gets off, so that reads go
// to the leader and not to a replica that may be behind.
func (j *Job) ensure(
	ctx context.Context, role string, metadata map[string]string, subjects ...string,
) (s js.Stream, err error) {
	name := j.streamName(role)
	err = j.retry(ctx, func(ctx context.Context) (err error) {
		s, err = j.js.Stream(ctx, name)
		if errors.Is(err, js.ErrStreamNotFound) {
			s, err = j.js.CreateStream(ctx, js.StreamConfig{
				Name:     name,
				Subjects: subjects,
				Metadata: metadata,
				Replicas: j.config.Replicas,
				Discard:  js.DiscardNew, // if a limit is ever set, writers hear of it
			})
		}
		return err
	})
	return s, err
}

func (j *Job) streamName(role string) string { return "sash_" + j.config.Name + "_" + role }

func (j *Job) subject(role, rest string) string {
	return "sash." + j.config.Name + "." + role + "." + rest
}

// PartitionOf returns a key's partition: its 32-bit FNV-1a hash modulo their
// number, as in the server's own partition() subject mapping.
func (j *Job) PartitionOf(key string) int {
	h := fnv.New32a()
	_, _ = h.Write([]byte(key)) // a hash never fails
	return int(h.Sum32() % uint32(j.config.Partitions))
}

// InputSubject returns the subject on which a partition takes events.
func (j *Job) InputSubject(partition int) string { return j.subject("in", strconv.Itoa(partition)) }

// Output returns the stream of results and of rejected messages.
func (j *Job) Output() js.Stream { return j.output }

// OutputSubject returns the filter that matches every partition's results.
func (j *Job) OutputSubject() string { return j.subject("out", "*") }

// RejectedSubject returns the filter that matches the messages that were set aside.
func (j *Job) RejectedSubject() string { return j.subject("rejected", "*") }

// maxPayload returns the size of the largest body to publish. It is below the server's
// limit, to leave room for headers.
func (j *Job) maxPayload() int { return int(j.conn.MaxPayload()) - 2048 }
