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

func indexOf(msg *js.RawStreamMsg) uint64 {
	index, _ := strconv.ParseUint(msg.Header.Get(headerIndex), 10, 64) // 0 if there is no message
	return index
}

// numbered appends to an output subject at most once for each index, whoever
// tries and however often: each publish expects the tail that was read.
type numbered struct {
	job     *Job
	subject string
	// floor returns an index that has been published, for when a limit or a
	// purge has emptied the subject.
	floor func(context.Context) (uint64, error)

	known           bool // the tail is:
	sequence, index uint64
}

func (n *numbered) append(ctx context.Context, index uint64, header nats.Header, body []byte) error {
	header.Set(headerIndex, strconv.FormatUint(index, 10))
	return n.job.retry(ctx, func(ctx context.Context) error {
		if err := n.readTail(ctx); err != nil || n.index >= index {
			return err
		}
		ack, err := n.job.js.PublishMsg(ctx, &nats.Msg{Subject: n.subject, Header: header, Data: body}, js.WithExpectLastSequencePerSubject(n.sequence))
		if n.known = err == nil; n.known {
			n.sequence, n.index = ack.Sequence, index
		}
		return err
	})
}

func (n *numbered) readTail(ctx context.Context) error {
	if n.known {
		return nil
	}
	tail, err := lastOf(ctx, n.job.output, n.subject)
	if err != nil {
		return err
	}
	if n.sequence, n.index = tail.Sequence, indexOf(tail); tail.Sequence == 0 && n.floor != nil {
		n.index, err = n.floor(ctx)
	}
	n.known = err == nil
	return err
}

var outboxFormat = snapshot.Format{Kind: "outb", Version: 1}

// outbox is a partition's stream.Committer. Results go into the checkpoint
// first, as numbered messages, and are published only once that is saved. So
// what is published never depends on a replay giving the same again, a firing
// may be of any size, and an owner that cannot save has nothing new to publish.
type outbox[T any] struct {
	packer[T]
	log       numbered
	published uint64 // messages before those in hand
	done      string // the subject on which the state stream notes that number
}

func newOutbox[T any](j *Job, partition int) *outbox[T] {
	o := &outbox[T]{done: j.subject("state", strconv.Itoa(partition)+".published")}
	o.log = numbered{job: j, subject: j.subject("out", strconv.Itoa(partition)), floor: func(ctx context.Context) (uint64, error) {
		note, err := lastOf(ctx, j.state, o.done)
		if err != nil {
			return 0, err
		}
		return indexOf(note), nil
	}}
	return o
}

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

func (o *outbox[T]) Prepare(context.Context) ([]byte, error) {
	w := outboxFormat.Begin(nil)
	w.Uint(o.published)
	w.Len(len(o.messages))
	for _, message := range o.messages {
		w.Bytes(message)
	}
	return w.Seal()
}

func (o *outbox[T]) Recover(ctx context.Context, mark []byte) error {
	if mark != nil {
		r, err := outboxFormat.OpenWhole(mark)
		if err != nil {
			return err
		}
		o.published = r.Uint()
		for n := r.Len(); len(o.messages) < n && r.Err() == nil; {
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
		return fmt.Errorf("%w: %s has message %d, but its checkpoint knows of %d", errAhead, o.log.subject, o.log.index, saved)
	}
	return o.Commit(ctx, mark)
}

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

// notePublished raises the note, and never lowers it as a late old owner's would.
func (o *outbox[T]) notePublished(ctx context.Context) error {
	j := o.log.job
	note, err := lastOf(ctx, j.state, o.done)
	if err != nil || indexOf(note) >= o.published {
		return err
	}
	msg := &nats.Msg{Subject: o.done, Header: nats.Header{headerIndex: {strconv.FormatUint(o.published, 10)}}}
	if _, err := j.js.PublishMsg(ctx, msg, js.WithExpectLastSequencePerSubject(note.Sequence)); err != nil {
		return err
	}
	_ = j.state.Purge(ctx, js.WithPurgeSubject(o.done), js.WithPurgeKeep(1)) // if it fails, the next covers it
	return nil
}
