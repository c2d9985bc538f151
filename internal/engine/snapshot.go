package engine

import (
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/sash/sash/internal/raw"
	"github.com/sash/sash/internal/snapshot"
)

// The payload is the spec, the aggregator's name, the key's layout and the state's
// layout, as text; the watermark; a number of keys; and each key and its state.
var keyedFormat = snapshot.Format{Kind: "keys", Version: 2}

var errUsed = errors.New("window: cannot restore into an engine that has been used")

// storage is a kind's part in snapshots.
type storage interface {
	// layout describes the state of a key as it is saved, or says why it cannot be.
	layout() (string, error)
	// saver returns a function that writes the state of a row. It needs layout to succeed.
	saver(w *snapshot.Writer) func(row raw.Pointer)
	// loader returns the function that reads states of the stored layout. If the kind
	// cannot, it records that in r.
	loader(r *snapshot.Reader, layout string) loadFunc
}

// loadFunc reads the state of a key, as it was at the given watermark, into a zero row,
// and sets the key's timer.
type loadFunc func(id uint32, row raw.Pointer, watermark int64)

// CanSnapshot returns an error if the key's or the state's type would not come back
// whole from a snapshot.
func (e *Engine) CanSnapshot() error {
	_, _, err := e.layouts()
	return err
}

func (e *Engine) layouts() (keys *snapshot.Codec, state string, err error) {
	keys, err = snapshot.NewKeyCodec(e.config.Keys.Type.Go)
	if err == nil {
		state, err = e.kind.layout()
	}
	return keys, state, prefixed(err)
}

// AppendSnapshot appends the watermark and every open window to dst.
func (e *Engine) AppendSnapshot(dst []byte) ([]byte, error) {
	keys, layout, err := e.layouts()
	switch {
	case err != nil:
		return dst, err
	case e.isBroken():
		return dst, errBroken
	case e.closed:
		return dst, ErrClosed
	case e.delivering:
		const why = "would miss the results that wait behind it"
		return dst, errors.New("window: a snapshot taken inside emit or a hook " + why)
	}
	e.catchUp()
	const leastPerKey = 32 // growing a large buffer step by step would cost more than filling it
	w := keyedFormat.Begin(slices.Grow(dst, leastPerKey*e.heldKeys()))
	writeIdentity(w, &e.config, keys.Layout, layout)
	w.Fixed(e.watermark)
	w.Len(e.heldKeys())
	save := e.kind.saver(w)
	for id := e.keys.Next(0); id != 0; id = e.keys.Next(id) {
		if row := e.keys.At(id); e.vacant == 0 || e.kind.holds(row) {
			keys.Write(w, e.keys.Key(row))
			save(row)
		}
	}
	dst, err = w.Seal()
	return dst, prefixed(err)
}

// writeIdentity writes what must be the same where a snapshot is taken and restored.
func writeIdentity(w *snapshot.Writer, config *Config, keyLayout, stateLayout string) {
	w.Text(config.Spec.String())
	w.Text(config.Aggregator.Name)
	w.Text(keyLayout)
	w.Text(stateLayout)
}

// expectIdentity checks what writeIdentity wrote, up to the state's layout, which it returns.
func expectIdentity(r *snapshot.Reader, config *Config, keyLayout string) (stateLayout string) {
	r.Expect("spec", config.Spec.String())
	r.Expect("aggregator", config.Aggregator.Name)
	r.Expect("key", keyLayout)
	return r.Text()
}

// Restore loads snapshots of disjoint keys into like engines that have had no
// event. Each key goes to engines[engineOf(key)], also past the cap on keys, and each
// engine gets the newest watermark. On an error they stay empty.
func Restore(engines []*Engine, engineOf func(key raw.Pointer) int, snapshots ...[]byte) error {
	if len(engines) == 0 || len(snapshots) == 0 {
		return fmt.Errorf("window: cannot restore %d snapshots into %d engines", len(snapshots), len(engines))
	}
	for _, e := range engines {
		if e.closed || e.accepted > 0 || e.results.total > 0 || e.heldKeys() > 0 {
			return errUsed
		}
	}
	newest := int64(minTime)
	for _, data := range snapshots {
		watermark, err := restore(engines, engineOf, data)
		if err != nil {
			for _, e := range engines {
				e.empty()
			}
			return prefixed(err)
		}
		newest = max(newest, watermark)
	}
	for _, e := range engines {
		e.watermark = max(e.watermark, newest)
		e.countKeys(e.heldKeys())
	}
	return nil
}

// Restore loads snapshots into one engine.
func (e *Engine) Restore(snapshots ...[]byte) error {
	return Restore([]*Engine{e}, func(raw.Pointer) int { return 0 }, snapshots...)
}

func restore(engines []*Engine, engineOf func(raw.Pointer) int, data []byte) (watermark int64, err error) {
	keyType := engines[0].config.Keys.Type
	keys, err := snapshot.NewKeyCodec(keyType.Go)
	if err != nil {
		return 0, err
	}
	r, err := keyedFormat.OpenWhole(data)
	if err != nil {
		return 0, err
	}
	start := *r
	loaders := make([]loadFunc, len(engines))
	for i, e := range engines {
		if r.Err() == nil {
			*r = start
			loaders[i] = e.kind.loader(r, expectIdentity(r, &e.config, keys.Layout))
		}
	}
	watermark = r.Fixed()
	key := keyType.New()
	for n := r.Len(); n > 0 && r.Err() == nil; n-- {
		keyType.Clear(key)
		keys.Read(r, key)
		if err := engines[0].checkKey(key); err != nil {
			r.Damaged("%w", errors.Unwrap(err))
		}
		if r.Err() != nil {
			break
		}
		i := engineOf(key)
		if i < 0 || i >= len(engines) {
			return 0, fmt.Errorf("shardOf gives %d, want 0 to %d", i, len(engines)-1)
		}
		engines[i].restoreKey(r, key, watermark, loaders[i])
	}
	return watermark, r.Done()
}

func (e *Engine) restoreKey(r *snapshot.Reader, key raw.Pointer, watermark int64, load loadFunc) {
	if e.keys.Find(key) != nil {
		r.Damaged("key %#v stands twice", reflect.NewAt(e.config.Keys.Type.Go, key).Elem())
		return
	}
	row, id := e.keys.Insert(key)
	load(id, row, watermark)
}
