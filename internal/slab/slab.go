// Package slab stores values in pages that never move, and names them by
// 32-bit index, so that linked structures give the collector nothing to scan.
package slab

import (
	"math/bits"
	"unsafe"
)

// pageBytes bounds a page, and with it the work of one step of growth.
const pageBytes = 16 << 10

// Array is a growing array whose elements keep their address. The zero value
// is empty.
type Array[T any] struct {
	pages []*T // each is the first of 1<<shift elements
}

// shift is a constant in each instantiation.
func (a *Array[T]) shift() int {
	return bits.Len32(uint32(pageBytes / 2 / max(1, unsafe.Sizeof(*a.pages[0]))))
}

// Has reports whether element i exists.
func (a *Array[T]) Has(i uint32) bool {
	return uint(i>>bits.Len32(uint32(pageBytes/2/max(1, unsafe.Sizeof(*a.pages[0]))))) < uint(len(a.pages))
}

// Pages returns the first element of each page, and log₂ of a page's length.
func (a *Array[T]) Pages() (pages []*T, shift int) { return a.pages, a.shift() }

// Reach makes elements 0 to i exist. New ones are zero.
func (a *Array[T]) Reach(i uint32) {
	for !a.Has(i) {
		a.pages = append(a.pages, &make([]T, 1<<a.shift())[0])
	}
}

// At returns element i, and panics if it does not exist.
func (a *Array[T]) At(i uint32) *T {
	size := unsafe.Sizeof(*a.pages[0])
	shift := bits.Len32(uint32(pageBytes / 2 / max(1, size))) // calling a.shift would keep At from being inlined
	return (*T)(unsafe.Add(unsafe.Pointer(a.pages[i>>shift]), uintptr(i&(1<<shift-1))*size))
}
