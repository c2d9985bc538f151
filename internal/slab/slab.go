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
	shift uint8
	mask  uint32
}

// Cap returns the number of elements that exist.
func (a *Array[T]) Cap() int { return len(a.pages) << a.shift }

// Reach makes elements 0 to i exist. New ones are zero.
func (a *Array[T]) Reach(i uint32) {
	if uint(i>>a.shift) >= uint(len(a.pages)) {
		a.grow(i)
	}
}

func (a *Array[T]) grow(i uint32) {
	if len(a.pages) == 0 {
		var element T
		perPage := max(1, pageBytes/max(1, unsafe.Sizeof(element)))
		a.shift = uint8(bits.Len(uint(perPage)) - 1)
		a.mask = 1<<a.shift - 1
	}
	for uint(i>>a.shift) >= uint(len(a.pages)) {
		a.pages = append(a.pages, &make([]T, 1<<a.shift)[0])
	}
}

// At returns element i, and panics if it does not exist.
func (a *Array[T]) At(i uint32) *T {
	page := a.pages[i>>(a.shift&31)]
	return (*T)(unsafe.Add(unsafe.Pointer(page), uintptr(i&a.mask)*unsafe.Sizeof(*page)))
}
