// Package raw lets plain code hold values whose types only its caller knows. It is
// how the engines are compiled once, in the library, and not again for each key
// and aggregator.
//
// Two rules keep it safe for the garbage collector. Memory comes from
// [Type.Make], so the collector knows where its pointers are. And values change
// only through their own Go type, or through [Type.Copy] and [Type.Clear], which
// store pointers as pointers.
package raw

import (
	"reflect"
	"strconv"
	"unsafe"
)

// Pointer is the address of a value whose Type the holder knows.
type Pointer = unsafe.Pointer

const wordSize = unsafe.Sizeof(uintptr(0))

// Type is what it takes to allocate, copy and clear the values of a Go type.
type Type struct {
	Go   reflect.Type
	Size uintptr

	isPointer []bool // for each word of a value; nil if none is a pointer
	isNumber  bool   // a value is eight bytes and no pointer, as most are
}

// TypeFor returns the Type of T.
func TypeFor[T any]() *Type { return TypeOf(reflect.TypeFor[T]()) }

// TypeOf returns the Type of t.
func TypeOf(t reflect.Type) *Type {
	if !hasPointers(t) {
		return &Type{Go: t, Size: t.Size(), isNumber: t.Size() == 8}
	}
	isPointer := make([]bool, t.Size()/wordSize)
	markPointers(isPointer, t)
	return &Type{Go: t, Size: t.Size(), isPointer: isPointer}
}

// Struct returns the type of a struct with the given fields, and their offsets.
func Struct(fields ...*Type) (*Type, []uintptr) {
	named := make([]reflect.StructField, len(fields))
	for i, field := range fields {
		named[i] = reflect.StructField{Name: "F" + strconv.Itoa(i), Type: field.Go}
	}
	t := reflect.StructOf(named)
	offsets := make([]uintptr, len(fields))
	for i := range offsets {
		offsets[i] = t.Field(i).Offset
	}
	return TypeOf(t), offsets
}

// Array returns the type of an array of n values of t.
func (t *Type) Array(n int) *Type { return TypeOf(reflect.ArrayOf(n, t.Go)) }

// HasPointers reports whether a value can keep other memory alive.
func (t *Type) HasPointers() bool { return t.isPointer != nil }

// PointerFree reports whether T holds no pointer. A slot of such a type keeps
// nothing alive if it is left uncleared.
func PointerFree[T any]() bool { return !hasPointers(reflect.TypeFor[T]()) }

func hasPointers(t reflect.Type) bool {
	switch t.Kind() {
	case reflect.Array:
		return t.Len() > 0 && hasPointers(t.Elem())
	case reflect.Struct:
		for i := range t.NumField() {
			if hasPointers(t.Field(i).Type) {
				return true
			}
		}
		return false
	default:
		return t.Kind() > reflect.Complex128 // the kinds up to it are the booleans and numbers
	}
}

// markPointers marks the pointers of a t that starts at the first of words.
func markPointers(words []bool, t reflect.Type) {
	if !hasPointers(t) {
		return
	}
	switch t.Kind() {
	case reflect.Array:
		for i := range uintptr(t.Len()) {
			markPointers(words[i*t.Elem().Size()/wordSize:], t.Elem())
		}
	case reflect.Struct:
		for i := range t.NumField() {
			markPointers(words[t.Field(i).Offset/wordSize:], t.Field(i).Type)
		}
	case reflect.Interface:
		words[1] = true // the first word names a type, and the collector passes over it too
	default:
		words[0] = true // a string and a slice start with their pointer
	}
}

// New allocates a zero value.
func (t *Type) New() Pointer { return reflect.New(t.Go).UnsafePointer() }

// Make allocates n zero values.
func (t *Type) Make(n int) Slice {
	values := reflect.MakeSlice(reflect.SliceOf(t.Go), n, n)
	return Slice{Data: values.UnsafePointer(), Len: n, Stride: t.Size}
}

// One returns the value at p as a slice of one.
func (t *Type) One(p Pointer) Slice { return Slice{Data: p, Len: 1, Stride: t.Size} }

// Many returns the n values that start at p.
func (t *Type) Many(p Pointer, n int) Slice { return Slice{Data: p, Len: n, Stride: t.Size} }

// Copy sets the value at dst to the one at src.
func (t *Type) Copy(dst, src Pointer) {
	if t.isNumber {
		*(*[8]byte)(dst) = *(*[8]byte)(src)
		return
	}
	t.copyValue(dst, src)
}

func (t *Type) copyValue(dst, src Pointer) {
	if t.isPointer == nil {
		copyBytes(dst, src, t.Size)
		return
	}
	for i, isPointer := range t.isPointer {
		to, from := Offset(dst, uintptr(i)*wordSize), Offset(src, uintptr(i)*wordSize)
		if isPointer {
			*(*Pointer)(to) = *(*Pointer)(from)
		} else {
			*(*uintptr)(to) = *(*uintptr)(from)
		}
	}
}

// CopyAll copies src to the start of dst. They may overlap only if dst starts first.
func (t *Type) CopyAll(dst, src Slice) {
	if t.isPointer == nil && dst.Stride == t.Size && src.Stride == t.Size {
		copyBytes(dst.Data, src.Data, uintptr(src.Len)*t.Size)
		return
	}
	for i := range src.Len {
		t.Copy(dst.At(i), src.At(i))
	}
}

// Clear makes the value at p zero.
func (t *Type) Clear(p Pointer) {
	for i, isPointer := range t.isPointer {
		if isPointer {
			*(*Pointer)(Offset(p, uintptr(i)*wordSize)) = nil
		}
	}
	clear(bytes(p, t.Size))
}

// Forget clears values that are no longer in use, if they could keep memory alive.
func (t *Type) Forget(values Slice) {
	if t.isPointer != nil {
		t.ClearAll(values)
	}
}

// ClearAll makes values zero.
func (t *Type) ClearAll(values Slice) {
	if t.isPointer == nil && values.Stride == t.Size {
		clear(values.Bytes())
		return
	}
	for i := range values.Len {
		t.Clear(values.At(i))
	}
}

// copyBytes copies a short value eight bytes at a time. It has most likely just been
// written that way, and a wider load would have to wait for those stores to finish.
func copyBytes(dst, src Pointer, size uintptr) {
	const short = 64
	if size > short || size%8 != 0 {
		copy(bytes(dst, size), bytes(src, size))
		return
	}
	for i := uintptr(0); i < size; i += 8 {
		*(*[8]byte)(Offset(dst, i)) = *(*[8]byte)(Offset(src, i))
	}
}

func bytes(p Pointer, size uintptr) []byte { return unsafe.Slice((*byte)(p), size) }

// Borrow returns p, but hides from the compiler that it is passed on. So a local
// variable can take a result through a func value, and still stay on the stack.
// Whoever gets the pointer must not keep it or show it to another goroutine. A stack
// moves only at a call, and none comes while the address is a mere number.
func Borrow(p Pointer) Pointer {
	address := uintptr(p)
	return *(*Pointer)(Pointer(&address))
}
