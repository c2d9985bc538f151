package jetstream

import (
	"context"
	"encoding/json"
	"errors"
	"strconv"
	"sync/atomic"
	"time"

	js "github.com/nats-io/nats.go/jetstream"

	"github.com/sash/sash/batch/store"
	"github.com/sash/sash/batch/stream"
	"github.com/sash/sash/internal/goroutine"
)

var errLeaseLost = errors.New("the lease is lost")

// A lease is a worker's hold on a partition. It only keeps workers out of each other's
// way. If two come to run one partition all the same, ownedStore makes that harmless.
type lease struct {
	*Worker
	partition int
	revision  uint64                      // of the lease's key, as this worker last wrote it
	run       func(context.Context) error // runs the topology on the partition
	position  func() uint64               // how far run has read
	stop      context.CancelCauseFunc     // ends the context of run
	released  atomic.Bool                 // hold has returned
}

// claim is the value of a lease's key.
type claim struct {
	Owner    string `json:"owner"`
	Position uint64 `json:"position"`
}

func leaseKey(partition int) string { return "partition." + strconv.Itoa(partition) }

// keySubject returns the subject on which j.leaseStream holds a key of j.leases.
func (j *Job) keySubject(key string) string { return "$KV." + j.leases.Bucket() + "." + key }

// readClaim returns a partition's claim and its revision: zeros if it is free.
func (j *Job) readClaim(ctx context.Context, partition int) (c claim, revision uint64, err error) {
	entry, err := j.leases.Get(ctx, leaseKey(partition))
	if errors.Is(err, js.ErrKeyNotFound) {
		return c, 0, nil
	}
	if err != nil {
		return c, 0, err
	}
	err = json.Unmarshal(entry.Value(), &c)
	return c, entry.Revision(), err
}

// claim returns the value to write to the lease's key now.
func (l *lease) claim() []byte {
	value, _ := json.Marshal(claim{Owner: l.id, Position: l.position()}) // a string and a number cannot fail
	return value
}

// acquire takes the lease on a partition. It fails if another worker has it.
func (w *Worker) acquire(ctx context.Context, partition int) (l *lease, err error) {
	l = &lease{Worker: w, partition: partition}
	l.run, l.position = w.prepare(partition)
	l.revision, err = w.job.leases.Create(ctx, leaseKey(partition), l.claim())
	return l, err
}

// hold runs the partition and renews the lease until the run has wound up. It
// returns only a fault that should stop the worker.
func (l *lease) hold(ctx context.Context) (err error) {
	defer l.released.Store(true)
	defer l.stop(nil)
	l.logger.Info("sash: took partition", "partition", l.partition)
	ended := make(chan error, 1)
	go goroutine.Guard(func() { ended <- l.run(ctx) }, func(died *goroutine.PanicError) { ended <- died })

	term := l.job.config.Lease
	leaseCtx := context.WithoutCancel(ctx) // the lease must last while the run winds up
	renewed := time.Now()
	for {
		select {
		case err = <-ended:
			l.release(leaseCtx)
			return l.fatalError(ctx, err)
		case <-time.After(term / renewals):
			attempt := time.Now()
			err := l.renew(leaseCtx)
			if err == nil {
				renewed = attempt
			} else if errors.Is(err, errLeaseLost) || time.Since(renewed) > term {
				l.stop(errLeaseLost)
			}
		}
	}
}

// fatalError returns the error of a run if the partition's next owner would meet it too.
// It only logs any other.
func (l *lease) fatalError(ctx context.Context, err error) error {
	_, panicked := errors.AsType[*goroutine.PanicError](err)
	stopped := ctx.Err() != nil && errors.Is(err, context.Cause(ctx))
	switch {
	case panicked:
		return err
	case err == nil, errors.Is(err, store.ErrConflict), stopped:
		l.logger.Info("sash: left partition", "partition", l.partition, "cause", err)
	case errors.Is(err, errUnavailable), errors.Is(err, stream.ErrGraceExpired):
		l.logger.Warn("sash: left partition without a checkpoint", "partition", l.partition, "cause", err)
	default:
		return err
	}
	return nil
}

// renew writes the claim again, so that it does not expire. It returns errLeaseLost if the
// partition is no longer this worker's.
func (l *lease) renew(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, l.job.config.Lease/2)
	defer cancel()
	revision, err := l.job.leases.Update(ctx, leaseKey(l.partition), l.claim(), l.revision)
	if err == nil {
		l.revision = revision
	}
	if !isStale(err) {
		return err
	}
	c, revision, readErr := l.job.readClaim(ctx, l.partition)
	if readErr == nil && c.Owner != l.id {
		return errLeaseLost
	}
	l.revision = max(l.revision, revision) // a renewal that timed out had gone through
	return err
}

// release purges the claim, and none that is newer. A Delete would leave a
// marker, by which the partition would look taken.
func (l *lease) release(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, attemptTimeout)
	defer cancel()
	subject := l.job.keySubject(leaseKey(l.partition))
	// If this fails, the claim expires.
	_ = l.job.leaseStream.Purge(ctx, js.WithPurgeSubject(subject), js.WithPurgeSequence(l.revision+1))
}
