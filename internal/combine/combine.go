// Package combine folds a stream's values into one for each key, for the
// aggregators to which that one is as good as all of them.
package combine

import (
	"github.com/sash/sash/internal/fold"
	"github.com/sash/sash/internal/keytable"
	"github.com/sash/sash/internal/raw"
	"github.com/sash/sash/internal/slab"
)

// A Table holds a value for each key. It is for one goroutine at a time.
type Table struct {
	ops   *fold.Ops
	keys  *keytable.Keys
	table *keytable.Table // made by the first Add, since most tables see none
	rows  []raw.Pointer   // scratch

	drainedKeys, drainedValues raw.List
}

// New returns an empty table, or nil if the aggregator's values cannot be combined.
func New(keys *keytable.Keys, aggregator fold.Aggregator) *Table {
	ops := aggregator.NewOps()
	if !ops.ResultIsValue {
		return nil
	}
	return &Table{ops: ops, keys: keys}
}

// Add folds each value into that of its key.
func (t *Table) Add(keys, values raw.Slice) {
	if t.table == nil {
		t.table = keytable.New(t.keys, t.ops.Acc, new(slab.Group))
		t.rows = make([]raw.Pointer, keytable.MaxBatch)
	}
	for i := 0; i < keys.Len; i += keytable.MaxBatch {
		end := min(i+keytable.MaxBatch, keys.Len)
		rows := t.rows[:end-i]
		if !t.table.FindAll(rows, keys.Cut(i, end)) {
			t.insertMissing(rows, keys.Cut(i, end))
		}
		t.ops.Scatter(rows, values.Cut(i, end))
	}
}

func (t *Table) insertMissing(rows []raw.Pointer, keys raw.Slice) {
	for i := range rows {
		if rows[i] == nil {
			rows[i] = t.table.FindAgain(keys.At(i), i) // an earlier event may have brought the key
		}
		if rows[i] == nil {
			rows[i], _ = t.table.Insert(keys.At(i))
			t.ops.Init(rows[i])
		}
	}
}

// Len returns the number of keys.
func (t *Table) Len() int {
	if t.table == nil {
		return 0
	}
	return t.table.Len()
}

// Drain empties a table that has had an Add, and returns each key with its one value.
// They are good until the next Drain.
func (t *Table) Drain() (keys, values raw.Slice) {
	t.drainedKeys.Reset(t.keys.Type)
	t.drainedValues.Reset(t.ops.In)
	for id := t.table.Next(0); id != 0; id = t.table.Next(id) {
		row := t.table.At(id)
		t.keys.Type.Copy(t.drainedKeys.Extend(t.keys.Type, 1).Data, t.table.Key(row))
		t.ops.Result(t.drainedValues.Extend(t.ops.In, 1).Data, row)
		t.table.Delete(id)
	}
	return t.drainedKeys.Slice(t.keys.Type), t.drainedValues.Slice(t.ops.In)
}
