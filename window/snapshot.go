package window

import (
	"errors"
	"fmt"
	"slices"

	"github.com/sash/sash/internal/snapshot"
)

// The reasons for which a snapshot is refused.
var (
	// ErrSnapshotDamaged is for one that is cut short or altered.
	ErrSnapshotDamaged = snapshot.ErrDamaged
	// ErrSnapshotNewer is for one that a later release wrote.
	ErrSnapshotNewer = snapshot.ErrNewer
	// ErrSnapshotMismatch is for one of another spec, aggregator or type.
	ErrSnapshotMismatch = snapshot.ErrMismatch
)

var errUsed = errors.New("window: cannot restore into an engine that has been used")

var keyedFormat = snapshot.Format{Kind: "keys", Version: 1}

// storage is an engine's part in snapshots.
type storage[K comparable] interface {
	// layout describes the state of a key, or says why it cannot be stored.
	layout() (string, error)
	// save writes each key and its state.
	save(w *snapshot.Writer, keys *snapshot.Codec[K])
	// load reads the state of one key, as it was at the given watermark.
	load(r *snapshot.Reader, key K, watermark Time)
}

// CanSnapshot returns an error if the key's or the accumulator's type would not
// come back whole from a snapshot. The error says how to supply a codec.
func (k *Keyed[K, In, Out]) CanSnapshot() error {
	_, err := k.identity()
	return err
}

// identity must be the same where a snapshot is taken and where it is restored.
type identity struct{ spec, aggregator, key, state string }

func (id identity) write(w *snapshot.Writer) {
	for _, field := range [...]string{id.spec, id.aggregator, id.key, id.state} {
		w.Text(field)
	}
}

func (id identity) expect(r *snapshot.Reader) {
	r.Expect("spec", id.spec)
	r.Expect("aggregator", id.aggregator)
	r.Expect("key", id.key)
	r.Expect("state", id.state)
}

func (k *Keyed[K, In, Out]) identity() (_ identity, err error) {
	if k.keyCodec == nil {
		if k.keyCodec, err = snapshot.NewKeyCodec[K](); err != nil {
			return identity{}, prefixed(err)
		}
	}
	state, err := k.engine.layout()
	return identity{k.spec.String(), k.aggregator, k.keyCodec.Layout, state}, prefixed(err)
}

func prefixed(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("window: %w", err)
}

// AppendSnapshot appends the watermark and every open window to dst, in a
// checksummed form that every later release opens. The counts of [Stats] are
// not part of it. It must not be called from emit or a hook.
//
// The snapshot names the aggregator by its String method, or else by its type.
func (k *Keyed[K, In, Out]) AppendSnapshot(dst []byte) ([]byte, error) {
	identity, err := k.identity()
	switch {
	case err != nil:
		return dst, err
	case k.closed:
		return dst, ErrClosed
	case k.delivering:
		return dst, errors.New("window: a snapshot taken inside emit or a hook would miss the results that wait behind it")
	}
	k.Advance(k.watermark)
	const leastPerKey = 32 // growing a large buffer step by step would cost more than filling it
	w := keyedFormat.Begin(slices.Grow(dst, leastPerKey*k.engine.len()))
	identity.write(w)
	w.Fixed(int64(k.watermark))
	w.Len(k.engine.len())
	k.engine.save(w, k.keyCodec)
	dst, err = w.Seal()
	return dst, prefixed(err)
}

// Restore loads snapshots of disjoint keys into an engine that has had no
// event. On an error the engine stays empty.
func (k *Keyed[K, In, Out]) Restore(snapshots ...[]byte) error {
	return RestoreShards([]*Keyed[K, In, Out]{k}, func(K) int { return 0 }, snapshots...)
}

// RestoreShards is [Keyed.Restore] for an engine and its shards, which may be
// more or fewer than took the snapshots. Each key goes to shards[shardOf(key)],
// also past [Options.MaxKeys], and each shard gets the newest watermark.
func RestoreShards[K comparable, In, Out any](shards []*Keyed[K, In, Out], shardOf func(K) int, snapshots ...[]byte) error {
	if len(shards) == 0 || len(snapshots) == 0 {
		return fmt.Errorf("window: cannot restore %d snapshots into %d engines", len(snapshots), len(shards))
	}
	for _, shard := range shards {
		if shard.closed || shard.accepted > 0 || shard.results.total > 0 || shard.engine.len() > 0 {
			return errUsed
		}
		if err := shard.CanSnapshot(); err != nil {
			return err
		}
	}
	newest := dawn
	for _, data := range snapshots {
		watermark, err := restore(shards, shardOf, data)
		if err != nil {
			for _, shard := range shards {
				shard.empty()
			}
			return prefixed(err)
		}
		newest = max(newest, watermark)
	}
	for _, shard := range shards {
		shard.watermark = max(shard.watermark, newest)
		shard.countKeys(shard.engine.len())
	}
	return nil
}

func restore[K comparable, In, Out any](shards []*Keyed[K, In, Out], shardOf func(K) int, data []byte) (watermark Time, err error) {
	r, err := keyedFormat.OpenWhole(data)
	if err != nil {
		return 0, err
	}
	first := shards[0]
	identity, _ := first.identity()
	identity.expect(r)
	watermark = Time(r.Fixed())
	var key K
	for n := r.Len(); n > 0 && r.Err() == nil; n-- {
		first.keyCodec.Read(r, &key)
		if err := first.hasher.Check(key); err != nil {
			r.Damaged("%w", err)
		} else {
			shards[shardOf(key)].engine.load(r, key, watermark)
		}
	}
	return watermark, r.Done()
}

// readTime reads a time that must be from least to limit.
func readTime(r *snapshot.Reader, least, limit Time) Time {
	t := Time(r.Fixed())
	if t < least || t > limit {
		r.Damaged("time %d is out of order or range", t)
		return MinTime
	}
	return t
}
