package raw

import "unsafe"

// Slice is Len values, Stride bytes apart. The stride is more than a value's size
// where the values are one field of a slice of structs.
//
// Its methods check no bounds, since the engines' innermost loops call them.
type Slice struct {
	Data   Pointer
	Len    int
	Stride uintptr
}

// SliceOf returns values without their type.
func SliceOf[T any](values []T) Slice {
	var value T
	return Slice{Data: Pointer(unsafe.SliceData(values)), Len: len(values), Stride: unsafe.Sizeof(value)}
}

// Values undoes SliceOf. The stride must be the size of a T.
func Values[T any](s Slice) []T { return unsafe.Slice((*T)(s.Data), s.Len) }

// Int64s returns the same memory as plain integers.
func Int64s[T ~int64](values []T) []int64 {
	return unsafe.Slice((*int64)(Pointer(unsafe.SliceData(values))), len(values))
}

// At returns the address of value i.
func (s Slice) At(i int) Pointer { return unsafe.Add(s.Data, uintptr(i)*s.Stride) }

// Cut returns the values from i up to j.
func (s Slice) Cut(i, j int) Slice {
	if i == j {
		return Slice{Stride: s.Stride} // a pointer past the end would be into another allocation
	}
	return Slice{Data: s.At(i), Len: j - i, Stride: s.Stride}
}

// From returns the values from i on.
func (s Slice) From(i int) Slice { return s.Cut(i, s.Len) }

// Every returns every n-th value, starting with the first.
func (s Slice) Every(n int) Slice {
	return Slice{Data: s.Data, Len: (s.Len + n - 1) / n, Stride: s.Stride * uintptr(n)}
}

// Field returns the part of each value that is at offset. There is at least one value.
func (s Slice) Field(offset uintptr) Slice {
	return Slice{Data: Offset(s.Data, offset), Len: s.Len, Stride: s.Stride}
}

// Bytes returns the memory of values that have no gaps between them, for reading.
func (s Slice) Bytes() []byte { return bytes(s.Data, uintptr(s.Len)*s.Stride) }

// Offset returns the address of the part of a value that is offset bytes into it.
func Offset(p Pointer, offset uintptr) Pointer { return unsafe.Add(p, offset) }

// Field is the offset of a T in a struct that was laid out at run time.
type Field[T any] uintptr

// Of returns the field of the struct at p.
func (f Field[T]) Of(p Pointer) *T { return (*T)(unsafe.Add(p, f)) }

// AppendOffsets appends the Offset of each of pointers.
func AppendOffsets(dst, pointers []Pointer, offset uintptr) []Pointer {
	for _, p := range pointers {
		dst = append(dst, Offset(p, offset))
	}
	return dst
}
