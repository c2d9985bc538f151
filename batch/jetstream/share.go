package jetstream

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	js "github.com/nats-io/nats.go/jetstream"
)

// renewals is how many times in a lease's life a worker renews it, and looks
// for partitions to take or give up.
const renewals = 5

var errHandOver = errors.New("handing over")

// Run shares the job's partitions with the other workers until ctx ends. Then
// it saves and releases each, so that another goes on at once, and returns nil.
//
// It outlasts a lost connection or leader, and a stream that is full. It stops
// with the cause of what will not pass, such as [ErrPurged], [ErrChanged], a
// checkpoint of another topology, or a panic.
func (w *Worker) Run(ctx context.Context) error {
	running, stop := context.WithCancel(ctx)
	s := &share{Worker: w, held: map[int]*lease{}, stop: stop}
	for running.Err() == nil {
		err := s.rebalance(running)
		if isFinal(err) {
			s.fail(err)
		} else if err != nil && running.Err() == nil {
			w.logger.Warn("sash: cannot reach the leases", "error", err)
		}
		sleep(running, w.job.config.Lease/renewals)
	}
	s.leave(context.WithoutCancel(ctx))
	return s.fault
}

// A share is the partitions that a worker holds during one Run. It belongs to the
// goroutine of Run, except that any goroutine may call fail.
type share struct {
	*Worker
	held    map[int]*lease // by partition
	holding sync.WaitGroup // has a goroutine for each lease that is not yet released
	stop    func()         // ends the Run

	failOnce sync.Once
	fault    error // the first error passed to fail
}

// fail ends the Run, which returns err unless it has failed already.
func (s *share) fail(err error) {
	s.failOnce.Do(func() { s.fault = err })
	s.stop()
}

// memberPrefix begins the key by which a worker shows the others that it is alive.
const memberPrefix = "member."

func (s *share) memberKey() string { return memberPrefix + s.id }

// rebalance moves toward the worker's quota. The quotas add up to the
// partitions, and only a worker above its own gives any up.
func (s *share) rebalance(running context.Context) error {
	ctx, cancel := context.WithTimeout(running, attemptTimeout)
	defer cancel()
	quota, taken, err := s.survey(ctx)
	if err != nil {
		return err
	}
	maps.DeleteFunc(s.held, func(_ int, l *lease) bool { return l.released.Load() })
	kept := 0
	for _, partition := range slices.Sorted(maps.Keys(s.held)) {
		kept++
		if kept > quota {
			s.held[partition].stop(errHandOver)
		}
	}
	for partition := 0; partition < s.job.config.Partitions && kept < quota; partition++ {
		if s.held[partition] != nil || taken(partition) {
			continue
		}
		l, err := s.acquire(ctx, partition)
		if isStale(err) || errors.Is(err, js.ErrKeyExists) {
			continue // another worker was quicker
		}
		if err != nil {
			return err
		}
		var owning context.Context
		owning, l.stop = context.WithCancelCause(running)
		s.held[partition] = l
		kept++
		s.holding.Go(func() {
			if err := l.hold(owning); err != nil {
				s.fail(fmt.Errorf("jetstream: partition %d: %w", partition, err))
			}
		})
	}
	return nil
}

// survey renews the worker's membership, and reads all members and leases in one request.
// It returns how many partitions the worker should hold, and which have an owner.
func (s *share) survey(ctx context.Context) (quota int, taken func(partition int) bool, err error) {
	j := s.job
	if _, err := j.leases.Put(ctx, s.memberKey(), nil); err != nil {
		return 0, nil, err
	}
	info, err := j.leaseStream.Info(ctx, js.WithSubjectFilter(j.keySubject(">")))
	if err != nil {
		return 0, nil, err
	}
	keys := info.State.Subjects
	members := slices.Sorted(maps.Keys(keys))
	members = slices.DeleteFunc(members, func(subject string) bool {
		return !strings.HasPrefix(subject, j.keySubject(memberPrefix))
	})
	rank := slices.Index(members, j.keySubject(s.memberKey()))
	if rank < 0 {
		return 0, nil, errors.New("the roster lacks this worker")
	}
	taken = func(partition int) bool { return keys[j.keySubject(leaseKey(partition))] > 0 }
	// If the partitions do not divide evenly, the first members get one more.
	quota = (j.config.Partitions + len(members) - 1 - rank) / len(members)
	return quota, taken, nil
}

// leave ends the worker's membership, and waits until it has released its partitions.
func (s *share) leave(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, attemptTimeout)
	defer cancel()
	_ = s.job.leaseStream.Purge(ctx, js.WithPurgeSubject(s.job.keySubject(s.memberKey()))) // or else it expires
	s.holding.Wait()
}
