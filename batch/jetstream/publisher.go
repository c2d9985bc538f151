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
func NewPublisher[T any](job *Job, key func(T) string) *Publisher[T] {
	return &Publisher[T]{job: job, key: key}
}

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

// A partitionBatch is the events of one Publish that go to one partition.
type partitionBatch[T any] struct {
	packer[T]
	events [][]T // the events in each message
	sent   int   // how many messages the cluster has confirmed
	err    error // why the message after those has failed
}

// Publish packs events into as few messages as it can, and returns once the
// cluster has stored each of them once, a key's in order. It retries through a
// failover; if that takes over a minute, the error is a [*PublishError]. If an
// event cannot be encoded or does not fit a message, none is sent.
func (p *Publisher[T]) Publish(ctx context.Context, events ...T) error {
	batches := make([]partitionBatch[T], p.job.config.Partitions)
	limit := p.job.maxPayload()
	for i := range events {
		b := &batches[p.job.PartitionOf(p.key(events[i]))]
		line, err := b.encode(&events[i])
		if err != nil {
			return fmt.Errorf("jetstream: event %d: %w", i, err)
		}
		if len(line) > limit {
			return fmt.Errorf("jetstream: event %d: its %d bytes are above the server's limit of %d",
				i, len(line), limit)
		}
		beganMessage := b.pack(line, limit)
		if beganMessage {
			b.events = append(b.events, nil)
		}
		last := len(b.events) - 1
		b.events[last] = append(b.events[last], events[i])
	}
	var sending sync.WaitGroup
	for partition := range batches {
		if b := &batches[partition]; len(b.messages) > 0 {
			sending.Go(func() { p.send(ctx, partition, b) })
		}
	}
	sending.Wait()

	failed := new(PublishError[T])
	for _, b := range batches {
		if b.err == nil {
			continue
		}
		failed.Err = errors.Join(failed.Err, b.err)
		failed.Unconfirmed = append(failed.Unconfirmed, b.events[b.sent]...)
		for _, events := range b.events[b.sent+1:] {
			failed.Unsent = append(failed.Unsent, events...)
		}
	}
	if failed.Err != nil {
		return failed
	}
	return nil
}

// send publishes a batch's messages one at a time, so that they keep their order. It
// stops at the first that fails.
func (p *Publisher[T]) send(ctx context.Context, partition int, b *partitionBatch[T]) {
	for b.sent < len(b.messages) {
		id := js.WithMsgID(rand.Text()) // by which the server drops a retry of what it has stored
		b.err = p.job.retry(ctx, func(ctx context.Context) error {
			_, err := p.job.js.Publish(ctx, p.job.InputSubject(partition), b.messages[b.sent], id)
			return err
		})
		if b.err != nil {
			return
		}
		b.sent++
	}
}
