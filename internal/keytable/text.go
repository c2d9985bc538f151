package keytable

import (
	"reflect"
	"strings"

	"github.com/sash/sash/internal/raw"
)

// A block holds about stringsPerBlock strings, within maxBlock bytes.
const (
	stringsPerBlock = 8 << 10
	maxBlock        = 1 << 20
)

// textStore copies the strings inside keys into shared blocks, so that a key
// neither keeps the caller's buffer alive nor costs an allocation. Results hand
// these strings out, so a block is never written twice: the collector frees it.
type textStore struct {
	offsets []uintptr       // of the strings in a key
	borrows bool            // a key holds some other pointer
	block   strings.Builder // never grows past its capacity, which would copy it
}

func newTextStore(key reflect.Type) (t textStore) {
	t.findPointers(key, 0)
	return t
}

// own replaces each string in key with a copy.
func (t *textStore) own(key raw.Pointer) {
	for _, offset := range t.offsets {
		s := raw.Field[string](offset).Of(key)
		*s = t.clone(*s)
	}
}

// bytesIn returns the length of all strings in key.
func (t *textStore) bytesIn(key raw.Pointer) (n int64) {
	for _, offset := range t.offsets {
		n += int64(len(*raw.Field[string](offset).Of(key)))
	}
	return n
}

func (t *textStore) clone(s string) string {
	if s == "" {
		return ""
	}
	if len(s) > t.block.Cap()-t.block.Len() {
		// Blocks start small, so that a table of few keys stays small.
		enough := min(len(s), maxBlock/stringsPerBlock) * stringsPerBlock
		size := max(len(s), min(enough, 8*t.block.Cap()+1024))
		t.block.Reset()
		t.block.Grow(size)
	}
	start := t.block.Len()
	t.block.WriteString(s)
	return t.block.String()[start:]
}

// findPointers notes the pointers in the part of a key that is at offset.
func (t *textStore) findPointers(part reflect.Type, offset uintptr) {
	switch part.Kind() {
	case reflect.String:
		t.offsets = append(t.offsets, offset)
	case reflect.Array:
		for i := range part.Len() {
			t.findPointers(part.Elem(), offset+uintptr(i)*part.Elem().Size())
		}
	case reflect.Struct:
		for field := range part.Fields() {
			t.findPointers(field.Type, offset+field.Offset)
		}
	case reflect.Pointer, reflect.UnsafePointer, reflect.Chan, reflect.Interface:
		t.borrows = true
	}
}
