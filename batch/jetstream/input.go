package jetstream

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"log/slog"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	js "github.com/nats-io/nats.go/jetstream"
)

// ErrPurged is the error of a worker whose input was removed before it was read.
var ErrPurged = errors.New("jetstream: input was removed before it was read")

// pollTimeout is how long an input waits for a message before it asks the stream why
// none has come.
const pollTimeout = 500 * time.Millisecond

// input is a partition's stream.Source. Each partition is a stream of its own,
// so its sequences have no gap unless a message was removed.
type input[T any] struct {
	job        *Job
	partition  int
	check      func(*T) error // an error sets the event's whole message aside
	skipPurged bool
	logger     *slog.Logger
	rejected   indexedLog // where messages are set aside

	// position is the last sequence read. Only the source's goroutine changes it, but the
	// lease and the store read it too.
	position atomic.Uint64
	messages js.MessagesContext // nil while there is no consumer
}

// AppendPosition implements stream.Resumable. A position is the last sequence read, in
// eight bytes, and then the ID of the partition's stream.
func (in *input[T]) AppendPosition(dst []byte) []byte {
	dst = binary.BigEndian.AppendUint64(dst, in.position.Load())
	return append(dst, in.job.ids[in.partition]...)
}

// Resume implements stream.Resumable. It refuses a position in another stream.
func (in *input[T]) Resume(_ context.Context, position []byte) error {
	if position == nil {
		return nil
	}
	if len(position) < 8 || string(position[8:]) != in.job.ids[in.partition] {
		return in.recreatedError()
	}
	in.position.Store(binary.BigEndian.Uint64(position))
	return nil
}

// recreatedError is the error of an input whose stream has been deleted and created again.
func (in *input[T]) recreatedError() error {
	subject := in.job.InputSubject(in.partition)
	return final{fmt.Errorf("%w: the stream of %s has been made anew", ErrChanged, subject)}
}

// Next implements stream.Source. It returns the events of one message, or none if it has
// caught up. It sets aside each message that cannot be decoded or fails the check.
func (in *input[T]) Next(ctx context.Context, dst []T) ([]T, error) {
	for {
		msg, err := in.receive(ctx)
		if msg == nil {
			return dst, err
		}
		events, err := Decode(dst, msg.Data())
		if err == nil {
			err = in.checkAll(events)
		}
		if err == nil {
			in.position.Add(1)
			return events, nil
		}
		if err := in.reject(ctx, msg, err); err != nil {
			return dst, err
		}
		in.position.Add(1)
	}
}

func (in *input[T]) checkAll(events []T) error {
	for i := range events {
		if err := in.check(&events[i]); err != nil {
			return fmt.Errorf("value %d: %w", i+1, err)
		}
	}
	return nil
}

// receive returns the next message in sequence. It returns nil with an error, or if the
// stream has no further message for now.
func (in *input[T]) receive(ctx context.Context) (js.Msg, error) {
	for {
		if in.messages == nil {
			if err := in.job.retry(ctx, in.subscribe); err != nil {
				return nil, err
			}
		}
		msg, silent := in.poll(ctx, pollTimeout)
		if msg != nil {
			return msg, nil
		}
		var caughtUp bool
		err := in.job.retry(ctx, func(ctx context.Context) (err error) {
			caughtUp, err = in.explain(ctx)
			return err
		})
		if err != nil {
			return nil, err
		}
		if silent && caughtUp {
			return nil, nil
		}
		if silent { // the message may have come just now
			msg, _ = in.poll(ctx, pollTimeout/2)
			if msg != nil {
				return msg, nil
			}
		}
		in.stop() // the consumer has skipped a message, or gone with its server
	}
}

// poll returns the consumer's next message if that is the next in sequence, and
// otherwise whether nothing came at all.
func (in *input[T]) poll(ctx context.Context, wait time.Duration) (_ js.Msg, silent bool) {
	ctx, cancel := context.WithTimeout(ctx, wait)
	defer cancel()
	msg, err := in.messages.Next(js.NextContext(ctx))
	if err != nil {
		return nil, errors.Is(err, context.DeadlineExceeded)
	}
	if meta, err := msg.Metadata(); err != nil || meta.Sequence.Stream != in.position.Load()+1 {
		return nil, false
	}
	return msg, false
}

// explain asks the stream's leader why the next message has not come, and reports whether
// that is because there is none yet. If it has been removed, that is an error, unless
// in.skipPurged is set: then the position moves past it.
func (in *input[T]) explain(ctx context.Context) (caughtUp bool, err error) {
	stream := in.job.inputs[in.partition]
	next := in.position.Load() + 1
	info, err := stream.Info(ctx)
	switch {
	case err != nil:
		return false, err
	case info.Config.Metadata["sash.id"] != in.job.ids[in.partition]:
		return false, in.recreatedError()
	case info.Cluster != nil && info.Cluster.Leader == "":
		return false, errors.New("the input has no leader")
	case info.State.LastSeq+1 < next:
		return false, fmt.Errorf("%w: its input ends at %d, but %d has been read",
			ErrChanged, info.State.LastSeq, next-1)
	case info.State.LastSeq < next:
		return true, nil
	case info.State.FirstSeq <= next && info.State.NumDeleted == 0:
		return false, nil
	}
	if _, err := stream.GetMsg(ctx, next); !errors.Is(err, js.ErrMsgNotFound) {
		return false, err
	}
	last := max(next, info.State.FirstSeq-1)
	purged := fmt.Errorf("%w: %s lacks sequences %d to %d", ErrPurged, in.job.InputSubject(in.partition), next, last)
	if !in.skipPurged {
		return false, final{purged}
	}
	in.logger.Error("sash: going on without some input", "error", purged)
	in.position.Store(last)
	return false, nil
}

// subscribe makes a consumer that starts after the position. It acknowledges nothing,
// since the checkpoint records what has been read.
func (in *input[T]) subscribe(ctx context.Context) error {
	consumer, err := in.job.inputs[in.partition].CreateConsumer(ctx, js.ConsumerConfig{
		DeliverPolicy:     js.DeliverByStartSequencePolicy,
		OptStartSeq:       in.position.Load() + 1,
		AckPolicy:         js.AckNonePolicy,
		Replicas:          1,
		MemoryStorage:     true,
		InactiveThreshold: 30 * time.Second,
	})
	if err != nil {
		return err
	}
	// With a limit on bytes alone, the client would make room for a million messages.
	// It asks for more only when it has run out, so the limit on bytes is generous.
	maxBytes := 12 * int(in.job.conn.MaxPayload())
	in.messages, err = consumer.Messages(js.PullMaxMessagesWithBytesLimit(4096, maxBytes))
	return err
}

// stop drops the consumer, if there is one. The next receive makes another.
func (in *input[T]) stop() {
	if in.messages != nil {
		in.messages.Stop()
		in.messages = nil
	}
}

// reject sets a message aside, numbered by its sequence in the input.
func (in *input[T]) reject(ctx context.Context, msg js.Msg, cause error) error {
	sequence := in.position.Load() + 1
	reason := strconv.QuoteToASCII(fmt.Sprintf("%.150s", cause))
	in.logger.Warn("sash: message set aside", "subject", in.rejected.subject, "sequence", sequence, "error", reason)
	body := msg.Data()
	body = body[:min(len(body), in.job.maxPayload())]
	return in.rejected.append(ctx, sequence, nats.Header{"Sash-Error": {reason}}, body)
}
