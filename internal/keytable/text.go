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
	block   []byte
}

func newTextStore[K comparable]() textStore[K] {
	return textStore[K]{offsets: stringOffsets(nil, reflect.TypeFor[K](), 0)}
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

func stringOffsets(offsets []uintptr, t reflect.Type, base uintptr) []uintptr {
	switch t.Kind() {
	case reflect.String:
		offsets = append(offsets, base)
	case reflect.Array:
		for i := range t.Len() {
			offsets = stringOffsets(offsets, t.Elem(), base+uintptr(i)*t.Elem().Size())
		}
	case reflect.Struct:
		for field := range t.Fields() {
			offsets = stringOffsets(offsets, field.Type, base+field.Offset)
		}
	}
	return offsets
}
