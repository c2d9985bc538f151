package batch

import (
	"sync"

	"github.com/sash/sash/aggregate"
	"github.com/sash/sash/internal/raw"
	"github.com/sash/sash/window"
)

// engine is the windows of one shard's keys. It is for one goroutine at a time,
// and calls its emit function and hooks before the call that caused them returns.
// Methods without a comment are those of [window.Keyed].
type engine interface {
	// AddBatch adds events, and keeps none of its arguments. There is a time for
	// each event, or one for all, or none if the windows need none. If there are
	// watermarks, they never fall, and it advances to watermarks[i] before event i.
	AddBatch(keys, values raw.Slice, times, watermarks []window.Time) error
	Advance(t window.Time)
	Watermark() window.Time
	Due() (window.Time, bool)
	Stats() window.Stats
	AppendSnapshot(dst []byte) ([]byte, error)
	Close()
}

// engineSet is the engines of all shards, which share the cap on keys.
type engineSet interface {
	// CanSnapshot may be called from any goroutine, at any time.
	CanSnapshot() error
	// Restore spreads the keys in the snapshots of any number of engines over these,
	// which must be unused and idle. On an error they stay empty.
	Restore(snapshots [][]byte) error
}

// keyedEngines is the engineSet for one type of key, value and result.
type keyedEngines[K comparable, In, Out any] struct {
	template    *window.Keyed[K, In, Out] // gets no events
	shards      []*window.Keyed[K, In, Out]
	shardOf     func(K) int
	canSnapshot func() error
}

// newEngines checks the spec, the aggregator and the options that are the
// engines', and returns a set that has no engine yet.
func newEngines[K comparable, In, Acc, Out any](
	spec window.Spec, agg aggregate.Aggregator[In, Acc, Out], options Options, shardOf func(K) int,
) (*keyedEngines[K, In, Out], error) {
	engineOptions := window.Options{IdleTimeout: options.IdleTimeout, MaxKeys: options.MaxKeys}
	template, err := window.NewKeyed(spec, agg, func(window.Result[K, Out]) {}, engineOptions)
	if err != nil {
		return nil, err
	}
	return &keyedEngines[K, In, Out]{
		template:    template,
		shardOf:     shardOf,
		canSnapshot: sync.OnceValue(template.CanSnapshot),
	}, nil
}

// add returns the engine of the next shard.
func (e *keyedEngines[K, In, Out]) add(
	emit func(window.Result[K, Out]), onLate, onOverCap func(window.Event[K, In]),
) engine {
	keyed := e.template.Shard(emit)
	keyed.OnLate(onLate)
	keyed.OnOverCap(onOverCap)
	e.shards = append(e.shards, keyed)
	return &keyedEngine[K, In, Out]{keyed}
}

func (e *keyedEngines[K, In, Out]) CanSnapshot() error { return e.canSnapshot() }

func (e *keyedEngines[K, In, Out]) Restore(snapshots [][]byte) error {
	return window.RestoreShards(e.shards, e.shardOf, snapshots...)
}

// keyedEngine makes an engine of a [window.Keyed].
type keyedEngine[K comparable, In, Out any] struct {
	keyed *window.Keyed[K, In, Out]
}

func (e *keyedEngine[K, In, Out]) AddBatch(keys, values raw.Slice, times, watermarks []window.Time) error {
	return e.keyed.AddMarked(raw.Values[K](keys), times, watermarks, raw.Values[In](values))
}

func (e *keyedEngine[K, In, Out]) Advance(t window.Time)    { e.keyed.Advance(t) }
func (e *keyedEngine[K, In, Out]) Watermark() window.Time   { return e.keyed.Watermark() }
func (e *keyedEngine[K, In, Out]) Due() (window.Time, bool) { return e.keyed.Due() }
func (e *keyedEngine[K, In, Out]) Stats() window.Stats      { return e.keyed.Stats() }
func (e *keyedEngine[K, In, Out]) Close()                   { e.keyed.Close() }

func (e *keyedEngine[K, In, Out]) AppendSnapshot(dst []byte) ([]byte, error) {
	return e.keyed.AppendSnapshot(dst)
}
