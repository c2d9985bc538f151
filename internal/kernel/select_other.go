//go:build !amd64 || purego

package kernel

import (
	"runtime"
	"unsafe"
)

// There are no vector kernels in this build. Each function that would call one
// reports that it did nothing, and so leaves the work to the portable twin.

func vectorKernels[O Op, T Lane]() []*Kernels[T] { return nil }

func convertVectors[T, In Number]([]T, []In) int { return 0 }

func divideVectors([]float64, float64) int { return 0 }

// Prefetch loads a byte of each target that is not nil. The loads do not depend
// on one another, so their cache misses overlap.
func Prefetch(targets []unsafe.Pointer, _ uintptr) {
	var sum byte
	for _, target := range targets {
		if target != nil {
			sum += *(*byte)(target)
		}
	}
	runtime.KeepAlive(sum)
}

func scrambleVectors(_, _ []uint64, _, _ uint64) int { return 0 }

func partitionVectors([]uint32, []uint16, []uint64) bool { return false }

// Guess does nothing and returns false. Its portable twin is in package keytable.
func Guess([]unsafe.Pointer, []uint64, Table) bool { return false }
