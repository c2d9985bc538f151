package jetstream

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/nats-io/nats.go"
	js "github.com/nats-io/nats.go/jetstream"

	"github.com/sash/sash/batch/store"
	"github.com/sash/sash/window"
)

// These are the headers of a head.
const (
	headerWrite    = "Sash-Write"    // random, by which a writer knows its own head after a timeout
	headerChunks   = "Sash-Chunks"   // present if the body lists chunks, and is not the checkpoint itself
	headerEmpty    = "Sash-Empty"    // present if there is no checkpoint yet
	headerPosition = "Sash-Position" // how far the input had been read, for Stats
)

// checkpoints is a store.Store on two subjects of the state stream, "head" and "chunk".
// The last message on the first is the head. It holds the checkpoint or, if that is too
// large, the sequences of its chunks, which were written before it. A checkpoint's
// version is the sequence of its head.
type checkpoints struct {
	job    *Job
	prefix string // of the two subjects
}

// Store returns a checkpoint store of any size in the job's state stream, for a
// topology that runs on its own. The name is letters, digits and hyphens.
func (j *Job) Store(name string) (store.Store, error) {
	if !validName.MatchString(name) {
		return nil, fmt.Errorf("jetstream: store name %q is not 1 to 64 letters, digits and hyphens", name)
	}
	return j.checkpoints("store_" + name), nil
}

func (j *Job) checkpoints(name string) *checkpoints {
	return &checkpoints{job: j, prefix: j.subject("state", name+".checkpoint.")}
}

// Load implements store.Store.
func (c *checkpoints) Load(ctx context.Context) ([]byte, store.Version, error) {
	head, data, err := c.read(ctx)
	if err != nil {
		return nil, 0, err
	}
	return data, store.Version(head.Sequence), nil
}

// head returns the head, which has sequence 0 if nothing has been saved.
func (c *checkpoints) head(ctx context.Context) (head *js.RawStreamMsg, err error) {
	err = c.job.retry(ctx, func(ctx context.Context) (err error) {
		head, err = lastOf(ctx, c.job.state, c.prefix+"head")
		return err
	})
	return head, err
}

// read returns the head and its checkpoint.
func (c *checkpoints) read(ctx context.Context) (head *js.RawStreamMsg, data []byte, err error) {
	var previous uint64 // the head at the last attempt
	for {
		head, err = c.head(ctx)
		if err != nil {
			return nil, nil, err
		}
		if head.Header.Get(headerChunks) == "" {
			return head, head.Data, nil
		}
		data, err = c.assemble(ctx, head)
		// A newer checkpoint may have removed the chunks. They are lost only if the head
		// is still the same.
		if !errors.Is(err, window.ErrSnapshotDamaged) || head.Sequence == previous {
			return head, data, err
		}
		previous = head.Sequence
	}
}

// assemble joins the chunks that a head lists.
func (c *checkpoints) assemble(ctx context.Context, head *js.RawStreamMsg) (data []byte, err error) {
	var sequences []uint64
	if err := json.Unmarshal(head.Data, &sequences); err != nil {
		return nil, fmt.Errorf("%w: %w", window.ErrSnapshotDamaged, err)
	}
	for _, sequence := range sequences {
		err := c.job.retry(ctx, func(ctx context.Context) error {
			chunk, err := c.job.state.GetMsg(ctx, sequence)
			if errors.Is(err, js.ErrMsgNotFound) {
				return final{fmt.Errorf("%w: its chunk at sequence %d is missing", window.ErrSnapshotDamaged, sequence)}
			}
			if err != nil {
				return err
			}
			data = append(data, chunk.Data...)
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	return data, nil
}

// Save implements store.Store.
func (c *checkpoints) Save(ctx context.Context, data []byte, previous store.Version) (store.Version, error) {
	return c.save(ctx, data, nats.Header{}, previous)
}

// save is Save with a header for the head. It adds to that header.
func (c *checkpoints) save(
	ctx context.Context, data []byte, header nats.Header, previous store.Version,
) (_ store.Version, err error) {
	body := data
	var sequences []uint64
	if size := min(c.job.maxPayload(), 2*packTarget); len(data) > size {
		sequences, err = c.writeChunks(ctx, data, size)
		if err != nil {
			return 0, err
		}
		header.Set(headerChunks, strconv.Itoa(len(sequences)))
		body, err = json.Marshal(sequences)
		if err != nil {
			return 0, err
		}
	}
	version, err := c.swapHead(ctx, body, header, previous)
	if err != nil {
		return 0, err
	}

	// All before this checkpoint's first message is old. If the purge fails, the next
	// checkpoint's removes that too.
	first := uint64(version)
	if len(sequences) > 0 {
		first = sequences[0]
	}
	purgeCtx, cancel := context.WithTimeout(ctx, attemptTimeout)
	defer cancel()
	_ = c.job.state.Purge(purgeCtx, js.WithPurgeSubject(c.prefix+"*"), js.WithPurgeSequence(first))
	return version, nil
}

// writeChunks publishes data in chunks of the given size, and returns their sequences.
// A retry may store a chunk twice, which is harmless: only one copy is listed.
func (c *checkpoints) writeChunks(ctx context.Context, data []byte, size int) (sequences []uint64, err error) {
	for chunk := range slices.Chunk(data, size) {
		err := c.job.retry(ctx, func(ctx context.Context) error {
			ack, err := c.job.js.Publish(ctx, c.prefix+"chunk", chunk)
			if err != nil {
				return err
			}
			sequences = append(sequences, ack.Sequence)
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	return sequences, nil
}

// swapHead publishes a new head if the current one is still previous, and otherwise
// returns store.ErrConflict.
func (c *checkpoints) swapHead(
	ctx context.Context, body []byte, header nats.Header, previous store.Version,
) (version store.Version, err error) {
	token := rand.Text()
	header.Set(headerWrite, token)
	err = c.job.retry(ctx, func(ctx context.Context) error {
		msg := &nats.Msg{Subject: c.prefix + "head", Header: header, Data: body}
		ack, err := c.job.js.PublishMsg(ctx, msg, js.WithExpectLastSequencePerSubject(uint64(previous)))
		if err == nil {
			version = store.Version(ack.Sequence)
		}
		if !isStale(err) {
			return err
		}
		// An attempt of our own that timed out fails the check just as a rival's write does.
		head, readErr := lastOf(ctx, c.job.state, c.prefix+"head")
		switch {
		case readErr != nil:
			return readErr
		case head.Header.Get(headerWrite) == token:
			version = store.Version(head.Sequence)
			return nil
		case head.Sequence != uint64(previous):
			return final{fmt.Errorf("%w: the version is %d, not %d", store.ErrConflict, head.Sequence, previous)}
		}
		return err
	})
	return version, err
}

// ownedStore is a partition's checkpoints as one owner uses them. Load takes
// them over by writing the head again, so every later Save of an earlier owner
// conflicts. That also proves that the head which Load read was not stale.
type ownedStore struct {
	checkpoints *checkpoints
	head        store.Version // the head that this owner last wrote
	position    func() uint64 // how far the input has been read, for Stats
}

// Load implements store.Store, and takes the checkpoints over.
func (o *ownedStore) Load(ctx context.Context) ([]byte, store.Version, error) {
	for {
		head, data, err := o.checkpoints.read(ctx)
		if err != nil {
			return nil, 0, err
		}
		header := nats.Header{}
		for _, name := range []string{headerChunks, headerEmpty, headerPosition} {
			if value := head.Header.Get(name); value != "" {
				header.Set(name, value)
			}
		}
		if head.Sequence == 0 {
			header.Set(headerEmpty, "true")
		}
		o.head, err = o.checkpoints.swapHead(ctx, head.Data, header, store.Version(head.Sequence))
		switch {
		case errors.Is(err, store.ErrConflict):
			continue // another has written a head since the read
		case err != nil || header.Get(headerEmpty) != "":
			return nil, 0, err
		default:
			return data, o.head, nil
		}
	}
}

// Save implements store.Store. It goes by its own record of the head, because the caller's
// version is 0 after a Load that found no checkpoint and yet wrote a head.
func (o *ownedStore) Save(ctx context.Context, data []byte, _ store.Version) (store.Version, error) {
	header := nats.Header{headerPosition: {strconv.FormatUint(o.position(), 10)}}
	version, err := o.checkpoints.save(ctx, data, header, o.head)
	if err == nil {
		o.head = version
	}
	return version, err
}

// stillOwned returns store.ErrConflict if another has taken the checkpoints over.
func (o *ownedStore) stillOwned(ctx context.Context) error {
	head, err := o.checkpoints.head(ctx)
	if err == nil && head.Sequence != uint64(o.head) {
		return store.ErrConflict
	}
	return err
}
