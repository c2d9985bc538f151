package jetstream

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"sync"

	js "github.com/nats-io/nats.go/jetstream"
)

// Publisher sends events to a job. Any goroutine may use it.
type Publisher[T any] struct {
	job *Job
	key func(T) string
}

// NewPublisher returns a publisher that routes by key. Events that are to share
// a window must have the same key.
func NewPublisher[T any](job *Job, key func(T) string) *Publisher[T] { return &Publisher[T]{job, key} }

// PublishError is the error of a Publish that the cluster did not confirm in full.
type PublishError[T any] struct {
	Err error
	// Unsent is certainly not stored. Unconfirmed, at most a message's worth for
	// each partition, may or may not be.
	Unsent, Unconfirmed []T
}

func (e *PublishError[T]) Error() string {
	return fmt.Sprintf("jetstream: %d events unsent and %d unconfirmed: %v", len(e.Unsent), len(e.Unconfirmed), e.Err)
}

// Unwrap returns the cause.
func (e *PublishError[T]) Unwrap() error { return e.Err }

// shipment is one partition's share of a Publish.
type shipment[T any] struct {
	packer[T]
	events [][]T // of each message
	sent   int   // messages
	err    error
}

// Publish packs events into as few messages as it can, and returns once the
// cluster has stored each of them once, a key's in order. It retries through a
// failover; if that takes over a minute, the error is a [*PublishError]. If an
// event cannot be encoded or does not fit a message, none is sent.
func (p *Publisher[T]) Publish(ctx context.Context, events ...T) error {
	shipments, limit := make([]shipment[T], p.job.config.Partitions), p.job.maxPayload()
	for i := range events {
		s := &shipments[p.job.PartitionOf(p.key(events[i]))]
		line, err := s.encode(&events[i])
		if err != nil {
			return fmt.Errorf("jetstream: event %d: %w", i, err)
		}
		if len(line) > limit {
			return fmt.Errorf("jetstream: event %d: its %d bytes are above the server's limit of %d", i, len(line), limit)
		}
		if s.pack(line, limit) {
			s.events = append(s.events, nil)
		}
		s.events[len(s.events)-1] = append(s.events[len(s.events)-1], events[i])
	}
	var sending sync.WaitGroup
	for partition := range shipments {
		if s := &shipments[partition]; len(s.messages) > 0 {
			sending.Go(func() { p.ship(ctx, partition, s) })
		}
	}
	sending.Wait()

	failed := new(PublishError[T])
	for _, s := range shipments {
		if s.err != nil {
			failed.Err, failed.Unconfirmed = errors.Join(failed.Err, s.err), append(failed.Unconfirmed, s.events[s.sent]...)
			for _, events := range s.events[s.sent+1:] {
				failed.Unsent = append(failed.Unsent, events...)
			}
		}
	}
	if failed.Err != nil {
		return failed
	}
	return nil
}

func (p *Publisher[T]) ship(ctx context.Context, partition int, s *shipment[T]) {
	for ; s.sent < len(s.messages); s.sent++ {
		id := js.WithMsgID(rand.Text()) // by which the server drops a retry of what it has stored
		if s.err = p.job.retry(ctx, func(ctx context.Context) error {
			_, err := p.job.js.Publish(ctx, p.job.InputSubject(partition), s.messages[s.sent], id)
			return err
		}); s.err != nil {
			return
		}
	}
}
