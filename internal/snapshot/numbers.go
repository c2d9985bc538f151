package snapshot

import (
	"reflect"

	"github.com/sash/sash/internal/raw"
)

// number is an integer or float inside a value. It is stored as 64 bits, so
// that an int written by one platform is read by another.
type number struct {
	offset, size uintptr
	signed       bool
}

// appendNumbers appends the numbers of t. It returns nil and false if t holds
// anything else.
func appendNumbers(numbers []number, t reflect.Type, offset uintptr) ([]number, bool) {
	switch kind := t.Kind(); {
	case encodesItself(t):
	case kind >= reflect.Int && kind <= reflect.Float64:
		return append(numbers, number{offset, t.Size(), kind <= reflect.Int64}), true
	case kind == reflect.Struct:
		ok := true
		for field := range t.Fields() {
			if ok && !isScratch(field) {
				numbers, ok = appendNumbers(numbers, field.Type, offset+field.Offset)
			}
		}
		return numbers, ok
	}
	return nil, false
}

// load returns the bits of the number in the value at base, widened to 64.
func (n number) load(base raw.Pointer) int64 {
	var bits int64
	switch p := raw.Offset(base, n.offset); n.size {
	case 8:
		return *(*int64)(p)
	case 4:
		bits = int64(*(*uint32)(p))
	case 2:
		bits = int64(*(*uint16)(p))
	default:
		bits = int64(*(*uint8)(p))
	}
	if n.signed {
		spare := 64 - 8*n.size
		return bits << spare >> spare
	}
	return bits
}

// store undoes load. It drops the bits that do not fit.
func (n number) store(base raw.Pointer, bits int64) {
	switch p := raw.Offset(base, n.offset); n.size {
	case 8:
		*(*int64)(p) = bits
	case 4:
		*(*uint32)(p) = uint32(bits)
	case 2:
		*(*uint16)(p) = uint16(bits)
	default:
		*(*uint8)(p) = uint8(bits)
	}
}
