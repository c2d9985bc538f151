package jetstream

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"reflect"
	"strconv"
	"time"

	"github.com/sash/sash/batch/stream"
	"github.com/sash/sash/window"
)

// WorkerOptions tunes a [Worker]. With the zero value it runs in processing time.
type WorkerOptions[In any] struct {
	// Name is what [Job.Stats] shows as the owner, before a random suffix.
	Name string
	// Time gives each event's timestamp, and so puts the topology in event time,
	// with a watermark for each partition. A message with a time out of range is
	// set aside.
	Time func(In) window.Time
	// EventTime is as for [stream.Stream.Stamp], but Quiet is 30 s by default.
	EventTime stream.EventTime
	// CheckpointEvery is the time between checkpoints, which is also how long a
	// result may wait to be published: a second by default.
	CheckpointEvery time.Duration
	// SkipPurged logs input that was removed before it was read, and goes on,
	// instead of stopping with [ErrPurged].
	SkipPurged bool
	// Logger takes changes of ownership and faults that pass: [slog.Default] if nil.
	Logger *slog.Logger
}

// Worker runs a topology on its share of a job's partitions.
type Worker struct {
	job    *Job
	id     string
	logger *slog.Logger
	// prepare returns a function that runs the topology on a partition, and one that
	// tells any goroutine how far that has read.
	prepare func(partition int) (run func(context.Context) error, position func() uint64)
}

// NewWorker returns a worker. Its topology is called each time it takes a
// partition, and what that returns is published as JSON Lines. Partitions run at
// the same time.
func NewWorker[In, Out any](
	job *Job, topology func(events stream.Stream[In]) stream.Stream[Out], options WorkerOptions[In],
) (*Worker, error) {
	switch {
	case job == nil || topology == nil:
		return nil, errors.New("jetstream: the job or the topology is nil")
	case options.Name != "" && !validName.MatchString(options.Name):
		return nil, fmt.Errorf("jetstream: worker name %q is not 1 to 64 letters, digits and hyphens", options.Name)
	case options.Time == nil && options.EventTime != (stream.EventTime{}):
		return nil, fmt.Errorf("jetstream: EventTime %+v needs Time", options.EventTime)
	}
	options.EventTime.Quiet = cmp.Or(options.EventTime.Quiet, 30*time.Second)
	w := &Worker{job: job, id: cmp.Or(options.Name, "worker") + "_" + rand.Text()[:8]}
	w.logger = cmp.Or(options.Logger, slog.Default()).With("job", job.config.Name, "worker", w.id)
	w.prepare = func(partition int) (func(context.Context) error, func() uint64) {
		in := &input[In]{
			job:        job,
			partition:  partition,
			check:      options.check,
			skipPurged: options.SkipPurged,
			logger:     w.logger,
			rejected:   indexedLog{job: job, subject: job.subject("rejected", strconv.Itoa(partition))},
		}
		run := func(ctx context.Context) error {
			defer in.stop()
			events := stream.From(in)
			if options.Time != nil {
				events = events.Stamp(options.Time, options.EventTime)
			}
			owned := &ownedStore{checkpoints: job.checkpoints(strconv.Itoa(partition)), position: in.position.Load}
			runOptions := stream.Options{Store: owned, CheckpointEvery: options.CheckpointEvery}
			err := topology(events).Commit(ctx, newOutbox[Out](job, partition), runOptions)
			if errors.Is(err, errAhead) { // harmless if that is because another worker has taken over
				return errors.Join(err, owned.stillOwned(ctx))
			}
			return err
		}
		return run, in.position.Load
	}
	return w, nil
}

// errAhead is the error of a partition whose output has messages that its checkpoint lacks.
var errAhead = fmt.Errorf("%w: the output is ahead of the checkpoint", ErrChanged)

// check returns an error for an event that the topology must not get.
func (o WorkerOptions[In]) check(event *In) error {
	if reflect.TypeFor[In]().Kind() == reflect.Pointer && reflect.ValueOf(event).Elem().IsNil() {
		return errors.New("it is null")
	}
	if o.Time == nil {
		return nil
	}
	return o.Time(*event).Validate()
}

// ID returns the worker's name in [Job.Stats].
func (w *Worker) ID() string { return w.id }
