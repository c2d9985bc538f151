package keytable

import (
	"reflect"
	"unsafe"
)

// A block holds about stringsPerBlock strings, within maxBlock bytes.
const (
	stringsPerBlock = 8 << 10
	maxBlock        = 1 << 20
)

// textStore copies the strings inside keys into shared blocks, so that a key
// neither keeps the caller's buffer alive nor costs an allocation. Results hand
// these strings out, so a block is never written twice: the collector frees it.
type textStore[K comparable] struct {
	offsets []uintptr // of the strings in a K
	borrows bool      // a K holds some other pointer
	block   []byte
}

func newTextStore[K comparable]() (t textStore[K]) {
	t.survey(reflect.TypeFor[K](), 0)
	return t
}

// own replaces each string in key with a copy.
func (t *textStore[K]) own(key *K) {
	for _, offset := range t.offsets {
		s := stringAt(key, offset)
		*s = t.clone(*s)
	}
}

func (t *textStore[K]) clone(s string) string {
	if s == "" {
		return ""
	}
	if len(s) > cap(t.block)-len(t.block) {
		enough := min(len(s), maxBlock/stringsPerBlock) * stringsPerBlock
		t.block = make([]byte, 0, max(len(s), min(enough, 8*cap(t.block)+1024)))
	}
	start := len(t.block)
	t.block = append(t.block, s...)
	return unsafe.String(&t.block[start], len(s))
}

func stringAt[K comparable](key *K, offset uintptr) *string {
	return (*string)(unsafe.Add(unsafe.Pointer(key), offset))
}

// survey notes the pointers of the part of a key that is at offset.
func (t *textStore[K]) survey(part reflect.Type, offset uintptr) {
	switch part.Kind() {
	case reflect.String:
		t.offsets = append(t.offsets, offset)
	case reflect.Array:
		for i := range part.Len() {
			t.survey(part.Elem(), offset+uintptr(i)*part.Elem().Size())
		}
	case reflect.Struct:
		for field := range part.Fields() {
			t.survey(field.Type, offset+field.Offset)
		}
	case reflect.Pointer, reflect.UnsafePointer, reflect.Chan, reflect.Interface:
		t.borrows = true
	}
}
