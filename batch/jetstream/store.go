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

const (
	headerWrite  = "Sash-Write"  // random, by which a writer knows its own head after a timeout
	headerChunks = "Sash-Chunks" // present if the body lists chunks, and is not the checkpoint itself
	headerEmpty  = "Sash-Empty"  // present if there is no checkpoint yet
)

// checkpoints is a store.Store on two subjects of the state stream. The last
// head is the checkpoint, or lists the sequences of its chunks, which were
// written before it. A version is a head's sequence.
type checkpoints struct {
	job    *Job
	prefix string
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
	return &checkpoints{j, j.subject("state", name+".checkpoint.")}
}

func (c *checkpoints) Load(ctx context.Context) ([]byte, store.Version, error) {
	head, data, err := c.read(ctx)
	if err != nil {
		return nil, 0, err
	}
	return data, store.Version(head.Sequence), nil
}

func (c *checkpoints) head(ctx context.Context) (head *js.RawStreamMsg, err error) {
	err = c.job.retry(ctx, func(ctx context.Context) (err error) {
		head, err = lastOf(ctx, c.job.state, c.prefix+"head")
		return err
	})
	return head, err
}

func (c *checkpoints) read(ctx context.Context) (head *js.RawStreamMsg, data []byte, err error) {
	for previous := uint64(0); ; previous = head.Sequence {
		if head, err = c.head(ctx); err != nil {
			return nil, nil, err
		}
		if head.Header.Get(headerChunks) == "" {
			return head, head.Data, nil
		}
		// A newer checkpoint may have removed the chunks. Otherwise they are lost.
		if data, err = c.assemble(ctx, head); !errors.Is(err, window.ErrSnapshotDamaged) || head.Sequence == previous {
			return head, data, err
		}
	}
}

func (c *checkpoints) assemble(ctx context.Context, head *js.RawStreamMsg) (data []byte, err error) {
	var sequences []uint64
	if err := json.Unmarshal(head.Data, &sequences); err != nil {
		return nil, fmt.Errorf("%w: %w", window.ErrSnapshotDamaged, err)
	}
	for _, sequence := range sequences {
		if err := c.job.retry(ctx, func(ctx context.Context) error {
			chunk, err := c.job.state.GetMsg(ctx, sequence)
			if errors.Is(err, js.ErrMsgNotFound) {
				return final{fmt.Errorf("%w: its chunk at sequence %d is missing", window.ErrSnapshotDamaged, sequence)}
			} else if err == nil {
				data = append(data, chunk.Data...)
			}
			return err
		}); err != nil {
			return nil, err
		}
	}
	return data, nil
}

func (c *checkpoints) Save(ctx context.Context, data []byte, previous store.Version) (store.Version, error) {
	return c.save(ctx, data, nats.Header{}, previous)
}

func (c *checkpoints) save(ctx context.Context, data []byte, header nats.Header, previous store.Version) (_ store.Version, err error) {
	var sequences []uint64
	if size := min(c.job.maxPayload(), 2*packTarget); len(data) > size {
		for chunk := range slices.Chunk(data, size) {
			if err := c.job.retry(ctx, func(ctx context.Context) error {
				ack, err := c.job.js.Publish(ctx, c.prefix+"chunk", chunk) // a copy from a retry is listed nowhere
				if err == nil {
					sequences = append(sequences, ack.Sequence)
				}
				return err
			}); err != nil {
				return 0, err
			}
		}
		header.Set(headerChunks, strconv.Itoa(len(sequences)))
		if data, err = json.Marshal(sequences); err != nil {
			return 0, err
		}
	}
	version, err := c.swapHead(ctx, data, header, previous)
	if err != nil {
		return 0, err
	}
	// All before this checkpoint's first message is old. If this fails, the next one's covers it.
	short, cancel := context.WithTimeout(ctx, attemptTimeout)
	defer cancel()
	_ = c.job.state.Purge(short, js.WithPurgeSubject(c.prefix+"*"), js.WithPurgeSequence(append(sequences, uint64(version))[0]))
	return version, nil
}

func (c *checkpoints) swapHead(ctx context.Context, body []byte, header nats.Header, previous store.Version) (version store.Version, err error) {
	token := rand.Text()
	header.Set(headerWrite, token)
	err = c.job.retry(ctx, func(ctx context.Context) error {
		ack, err := c.job.js.PublishMsg(ctx, &nats.Msg{Subject: c.prefix + "head", Header: header, Data: body}, js.WithExpectLastSequencePerSubject(uint64(previous)))
		if err == nil {
			version = store.Version(ack.Sequence)
		}
		if !isStale(err) {
			return err
		}
		// An attempt of our own that timed out fails the check just as a rival's write does.
		switch head, readErr := lastOf(ctx, c.job.state, c.prefix+"head"); {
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
	head        store.Version
	position    func() uint64 // how far the input has been read, for Stats
}

const headerPosition = "Sash-Position"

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
		switch o.head, err = o.checkpoints.swapHead(ctx, head.Data, header, store.Version(head.Sequence)); {
		case errors.Is(err, store.ErrConflict):
		case err != nil || header.Get(headerEmpty) != "":
			return nil, 0, err
		default:
			return data, o.head, nil
		}
	}
}

func (o *ownedStore) Save(ctx context.Context, data []byte, _ store.Version) (store.Version, error) {
	version, err := o.checkpoints.save(ctx, data, nats.Header{headerPosition: {strconv.FormatUint(o.position(), 10)}}, o.head)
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
