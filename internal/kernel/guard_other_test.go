//go:build !unix

package kernel

import "testing"

func guarded[T Number](*testing.T) []T { return make([]T, 2048) }
