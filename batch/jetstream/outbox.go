package jetstream

import (
	"context"
	"fmt"
	"strconv"

	"github.com/nats-io/nats.go"
	js "github.com/nats-io/nats.go/jetstream"

	"github.com/sash/sash/internal/snapshot"
)

// headerIndex numbers the messages of one output subject, in rising order.
const headerIndex = "Sash-Index"

// indexOf returns a message's index, or 0 if it has none.
func indexOf(msg *js.RawStreamMsg) uint64 {
	index, _ := strconv.ParseUint(msg.Header.Get(headerIndex), 10, 64) // 0 if there is no message
	return index
}

// An indexedLog appends to an output subject at most once for each index, whoever tries
// and however often. Each publish names the last message that it knows of, and the
// server refuses it if another has come since.
type indexedLog struct {
	job     *Job
	subject string
	// floor returns an index that has been published, for when a limit or a
	// purge has emptied the subject. It may be nil.
	floor func(context.Context) (uint64, error)

	// sequence and index are those of the subject's last message, if known is set.
	known           bool
	sequence, index uint64
}

// append publishes a message with the given index, unless the subject has got that far.
func (l *indexedLog) append(ctx context.Context, index uint64, header nats.Header, body []byte) error {
	header.Set(headerIndex, strconv.FormatUint(index, 10))
	return l.job.retry(ctx, func(ctx context.Context) error {
		if err := l.readTail(ctx); err != nil {
			return err
		}
		if l.index >= index {
			return nil
		}
		msg := &nats.Msg{Subject: l.subject, Header: header, Data: body}
		ack, err := l.job.js.PublishMsg(ctx, msg, js.WithExpectLastSequencePerSubject(l.sequence))
		if err != nil {
			l.known = false // the message may have been stored, or another may have
			return err
		}
		l.sequence = ack.Sequence
		l.index = index
		return nil
	})
}

// readTail asks the server for the subject's last message, unless that is known.
func (l *indexedLog) readTail(ctx context.Context) error {
	if l.known {
		return nil
	}
	tail, err := lastOf(ctx, l.job.output, l.subject)
	if err != nil {
		return err
	}
	l.sequence = tail.Sequence
	l.index = indexOf(tail)
	if tail.Sequence == 0 && l.floor != nil {
		l.index, err = l.floor(ctx)
	}
	l.known = err == nil
	return err
}

// outboxFormat is the envelope of an outbox's commit mark.
var outboxFormat = snapshot.Format{Kind: "outb", Version: 1}

// outbox is a partition's stream.Committer. Results go into the checkpoint
// first, as numbered messages, and are published only once that is saved. So
// what is published never depends on a replay giving the same again, a firing
// may be of any size, and an owner that cannot save has nothing new to publish.
type outbox[T any] struct {
	packer[T]
	log       indexedLog
	published uint64 // how many messages came before those in the packer

	// countSubject is where the state stream keeps a copy of published, which outlasts
	// a purge of the output.
	countSubject string
}

func newOutbox[T any](j *Job, partition int) *outbox[T] {
	name := strconv.Itoa(partition)
	o := &outbox[T]{countSubject: j.subject("state", name+".published")}
	floor := func(ctx context.Context) (uint64, error) {
		note, err := lastOf(ctx, j.state, o.countSubject)
		if err != nil {
			return 0, err
		}
		return indexOf(note), nil
	}
	o.log = indexedLog{job: j, subject: j.subject("out", name), floor: floor}
	return o
}

// Write packs results into messages, and publishes nothing.
func (o *outbox[T]) Write(_ context.Context, results []T) error {
	limit := o.log.job.maxPayload()
	for i := range results {
		line, err := o.encode(&results[i])
		if err != nil {
			return fmt.Errorf("jetstream: result: %w", err)
		}
		o.pack(line, limit)
	}
	return nil
}

// Prepare returns a mark that holds the messages which are not yet published.
func (o *outbox[T]) Prepare(context.Context) ([]byte, error) {
	w := outboxFormat.Begin(nil)
	w.Uint(o.published)
	w.Len(len(o.messages))
	for _, message := range o.messages {
		w.Bytes(message)
	}
	return w.Seal()
}

// Recover publishes those of a mark's messages that the last owner did not.
func (o *outbox[T]) Recover(ctx context.Context, mark []byte) error {
	if mark != nil {
		r, err := outboxFormat.OpenWhole(mark)
		if err != nil {
			return err
		}
		o.published = r.Uint()
		pending := r.Len()
		for len(o.messages) < pending && r.Err() == nil {
			o.messages = append(o.messages, r.Bytes())
		}
		if err := r.Done(); err != nil {
			return err
		}
	}
	if err := o.log.job.retry(ctx, o.log.readTail); err != nil {
		return err
	}
	if saved := o.published + uint64(len(o.messages)); o.log.index > saved {
		// Either a newer owner is at work, or the checkpoint has been removed.
		return fmt.Errorf("%w: %s has message %d, but its checkpoint knows of %d",
			errAhead, o.log.subject, o.log.index, saved)
	}
	return o.Commit(ctx, mark)
}

// Commit publishes the messages, which a saved checkpoint now holds.
func (o *outbox[T]) Commit(ctx context.Context, _ []byte) error {
	if len(o.messages) == 0 {
		return nil
	}
	for _, message := range o.messages {
		if err := o.log.append(ctx, o.published+1, nats.Header{}, message); err != nil {
			return err
		}
		o.published++
	}
	o.messages = nil
	return o.log.job.retry(ctx, o.notePublished)
}

// notePublished writes o.published to the state stream. It never lowers the count that is
// there, since a former owner may still be running.
func (o *outbox[T]) notePublished(ctx context.Context) error {
	j := o.log.job
	note, err := lastOf(ctx, j.state, o.countSubject)
	if err != nil || indexOf(note) >= o.published {
		return err
	}
	header := nats.Header{headerIndex: {strconv.FormatUint(o.published, 10)}}
	msg := &nats.Msg{Subject: o.countSubject, Header: header}
	if _, err := j.js.PublishMsg(ctx, msg, js.WithExpectLastSequencePerSubject(note.Sequence)); err != nil {
		return err
	}
	// If this fails, the next purge removes the old counts.
	_ = j.state.Purge(ctx, js.WithPurgeSubject(o.countSubject), js.WithPurgeKeep(1))
	return nil
}
