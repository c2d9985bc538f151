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

// lease is a worker's hold on a partition. It only keeps workers out of each
// other's way: what makes two owners harmless is ownedStore.
type lease struct {
	*Worker
	partition int
	revision  uint64
	run       func(context.Context) error
	position  func() uint64
	stop      context.CancelCauseFunc
	released  atomic.Bool
}

// claim is the value of a lease's key.
type claim struct {
	Owner    string `json:"owner"`
	Position uint64 `json:"position"`
}

func leaseKey(partition int) string { return "partition." + strconv.Itoa(partition) }

func (j *Job) keySubject(key string) string { return "$KV." + j.leases.Bucket() + "." + key }

// readClaim returns a partition's claim and its revision: zeros if it is free.
func (j *Job) readClaim(ctx context.Context, partition int) (c claim, revision uint64, err error) {
	entry, err := j.leases.Get(ctx, leaseKey(partition))
	if errors.Is(err, js.ErrKeyNotFound) {
		return c, 0, nil
	} else if err != nil {
		return c, 0, err
	}
	return c, entry.Revision(), json.Unmarshal(entry.Value(), &c)
}

func (l *lease) claim() []byte {
	value, _ := json.Marshal(claim{l.id, l.position()}) // a string and a number cannot fail
	return value
}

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

	term, lasting := l.job.config.Lease, context.WithoutCancel(ctx)
	for renewed := time.Now(); ; {
		select {
		case err = <-ended:
			l.release(lasting)
			return l.judge(ctx, err)
		case <-time.After(term / renewals):
			attempt := time.Now()
			if err := l.renew(lasting); err == nil {
				renewed = attempt
			} else if errors.Is(err, errLeaseLost) || time.Since(renewed) > term {
				l.stop(errLeaseLost)
			}
		}
	}
}

// judge returns the error of a run, unless the partition's next owner may do better.
func (l *lease) judge(ctx context.Context, err error) error {
	_, died := errors.AsType[*goroutine.PanicError](err)
	switch {
	case died:
		return err
	case err == nil, errors.Is(err, store.ErrConflict), ctx.Err() != nil && errors.Is(err, context.Cause(ctx)):
		l.logger.Info("sash: left partition", "partition", l.partition, "cause", err)
	case errors.Is(err, errUnavailable), errors.Is(err, stream.ErrGraceExpired):
		l.logger.Warn("sash: left partition without a checkpoint", "partition", l.partition, "cause", err)
	default:
		return err
	}
	return nil
}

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
	_ = l.job.roster.Purge(ctx, js.WithPurgeSubject(l.job.keySubject(leaseKey(l.partition))), js.WithPurgeSequence(l.revision+1)) // or else it expires
}
