package window

import (
	"github.com/sash/sash/internal/engine"
	"github.com/sash/sash/internal/raw"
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

// CanSnapshot returns an error if the key's or the accumulator's type would not
// come back whole from a snapshot. The error says how to supply a codec.
func (k *Keyed[K, In, Out]) CanSnapshot() error { return k.engine.CanSnapshot() }

// AppendSnapshot appends the watermark and every open window to dst, in a
// checksummed form that every later release opens. The counts of [Stats] are
// not part of it. It must not be called from emit or a hook.
//
// The snapshot names the aggregator by its String method, or else by its type.
func (k *Keyed[K, In, Out]) AppendSnapshot(dst []byte) ([]byte, error) {
	return k.engine.AppendSnapshot(dst)
}

// Restore loads snapshots of disjoint keys into an engine that has had no
// event. On an error the engine stays empty.
func (k *Keyed[K, In, Out]) Restore(snapshots ...[]byte) error { return k.engine.Restore(snapshots...) }

// RestoreShards is [Keyed.Restore] for several engines of one spec and aggregator,
// which may be more or fewer than took the snapshots. Each key goes to
// shards[shardOf(key)], also past [Options.MaxKeys], and each shard gets the newest
// watermark.
func RestoreShards[K comparable, In, Out any](
	shards []*Keyed[K, In, Out], shardOf func(K) int, snapshots ...[]byte,
) error {
	engines := make([]*engine.Engine, len(shards))
	for i, shard := range shards {
		engines[i] = shard.engine
	}
	return engine.Restore(engines, func(key raw.Pointer) int { return shardOf(*(*K)(key)) }, snapshots...)
}
