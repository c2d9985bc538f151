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

// silence is how long an input waits for a message before it asks the stream why.
const silence = 500 * time.Millisecond

// input is a partition's stream.Source. Each partition is a stream of its own,
// so its sequences have no gap unless a message was removed.
type input[T any] struct {
	job        *Job
	partition  int
	check      func(*T) error
	skipPurged bool
	logger     *slog.Logger
	rejected   numbered

	position atomic.Uint64 // the last sequence read
	messages js.MessagesContext
}

func (in *input[T]) AppendPosition(dst []byte) []byte {
	return append(binary.BigEndian.AppendUint64(dst, in.position.Load()), in.job.ids[in.partition]...)
}

func (in *input[T]) Resume(_ context.Context, position []byte) error {
	if position == nil {
		return nil
	}
	if len(position) < 8 || string(position[8:]) != in.job.ids[in.partition] {
		return in.madeAnew()
	}
	in.position.Store(binary.BigEndian.Uint64(position))
	return nil
}

func (in *input[T]) madeAnew() error {
	return final{fmt.Errorf("%w: the stream of %s has been made anew", ErrChanged, in.job.InputSubject(in.partition))}
}

func (in *input[T]) Next(ctx context.Context, dst []T) ([]T, error) {
	for {
		msg, err := in.receive(ctx)
		if msg == nil {
			return dst, err
		}
		events, err := Decode(dst, msg.Data())
		for i := 0; err == nil && i < len(events); i++ {
			if err = in.check(&events[i]); err != nil {
				err = fmt.Errorf("value %d: %w", i+1, err)
			}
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

// receive returns the next message in sequence, or nil once there is none.
func (in *input[T]) receive(ctx context.Context) (js.Msg, error) {
	for {
		if in.messages == nil {
			if err := in.job.retry(ctx, in.subscribe); err != nil {
				return nil, err
			}
		}
		msg, silent := in.poll(ctx, silence)
		if msg != nil {
			return msg, nil
		}
		var caughtUp bool
		if err := in.job.retry(ctx, func(ctx context.Context) (err error) {
			caughtUp, err = in.explain(ctx)
			return err
		}); err != nil || caughtUp && silent {
			return nil, err
		}
		if silent { // the message may have come just now
			if msg, _ = in.poll(ctx, silence/2); msg != nil {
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

// explain asks the stream's leader about a message that has not come.
func (in *input[T]) explain(ctx context.Context) (caughtUp bool, err error) {
	stream, next := in.job.inputs[in.partition], in.position.Load()+1
	info, err := stream.Info(ctx)
	switch {
	case err != nil:
		return false, err
	case info.Config.Metadata["sash.id"] != in.job.ids[in.partition]:
		return false, in.madeAnew()
	case info.Cluster != nil && info.Cluster.Leader == "":
		return false, errors.New("the input has no leader")
	case info.State.LastSeq+1 < next:
		return false, fmt.Errorf("%w: its input ends at %d, but %d has been read", ErrChanged, info.State.LastSeq, next-1)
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

// subscribe makes a consumer that needs no acknowledgement: the checkpoint is one.
func (in *input[T]) subscribe(ctx context.Context) error {
	consumer, err := in.job.inputs[in.partition].CreateConsumer(ctx, js.ConsumerConfig{
		DeliverPolicy: js.DeliverByStartSequencePolicy, OptStartSeq: in.position.Load() + 1,
		AckPolicy: js.AckNonePolicy, Replicas: 1, MemoryStorage: true, InactiveThreshold: 30 * time.Second,
	})
	if err == nil {
		// With a limit on bytes alone, the client would make room for a million messages.
		// It asks for more only when it has run out, so the bytes are many.
		in.messages, err = consumer.Messages(js.PullMaxMessagesWithBytesLimit(4096, 12*int(in.job.conn.MaxPayload())))
	}
	return err
}

func (in *input[T]) stop() {
	if in.messages != nil {
		in.messages.Stop()
		in.messages = nil
	}
}

// reject sets a message aside, numbered by its sequence in the input.
func (in *input[T]) reject(ctx context.Context, msg js.Msg, cause error) error {
	sequence, reason := in.position.Load()+1, strconv.QuoteToASCII(fmt.Sprintf("%.150s", cause))
	in.logger.Warn("sash: message set aside", "subject", in.rejected.subject, "sequence", sequence, "error", reason)
	body := msg.Data()
	return in.rejected.append(ctx, sequence, nats.Header{"Sash-Error": {reason}}, body[:min(len(body), in.job.maxPayload())])
}
