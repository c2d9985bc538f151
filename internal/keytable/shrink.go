package keytable

import "github.com/sash/sash/internal/raw"

// StartShrinking reports whether the last review found the table far too large.
// If so, the caller must Relocate every row and then call EndShrinking. It may use
// the table meanwhile.
func (t *Table) StartShrinking() bool {
	if !t.rows.Shrinking() {
		return false
	}
	t.oldIndex = new(t.index)
	t.index = newIndex()
	t.text.block.Reset()
	return true
}

// Relocate moves a row and its strings out of the memory that is to be given back.
// It returns the row's address and id from now on. The id is never higher.
func (t *Table) Relocate(id uint32) (raw.Pointer, uint32) {
	hash := t.hashOf(t.At(id))
	t.unlink(hash, id)
	id = t.rows.Relocate(id)
	t.link(hash, id)
	if t.Len() == 1 {
		t.only = t.At(id)
	}
	t.text.own(t.Key(t.At(id)))
	return t.At(id), id
}

// EndShrinking gives back the index that the rows have left.
func (t *Table) EndShrinking() { t.oldIndex = nil }
