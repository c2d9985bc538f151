package main

import (
	"math/rand/v2"
	"runtime"

	"github.com/sash/sash/aggregate"
)

const (
	cachedValues = 16384
	loopName     = "loop"
)

// keep takes results, so that the work behind them is not optimised away.
var keep int64

// randomValues are whole numbers, so that float sums are exact and can be compared.
func randomValues[T aggregate.Number](n int) []T {
	random, values := rand.New(rand.NewPCG(1, 2)), make([]T, n)
	for i := range values {
		values[i] = T(random.IntN(2000) - 1000)
	}
	return values
}

func randomKeys[K comparable](n, distinct int, keyOf func(int) K) []K {
	random, keys := rand.New(rand.NewPCG(3, 4)), make([]K, n)
	for i := range keys {
		keys[i] = keyOf(random.IntN(distinct))
	}
	return keys
}

// yardstick is one step of a plain sum over cached values.
func yardstick() *contestant {
	values := randomValues[int64](cachedValues)
	return &contestant{name: loopName, step: func() int {
		keep += plainSum(values)
		return len(values)
	}}
}

//go:noinline
func plainSum(values []int64) (sum int64) {
	for _, v := range values {
		sum += v
	}
	return sum
}

// heapGrowth returns the live bytes that build adds.
func heapGrowth(build func()) float64 {
	var before, after runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&before)
	build()
	runtime.GC()
	runtime.ReadMemStats(&after)
	return float64(after.HeapAlloc) - float64(before.HeapAlloc)
}

// must is for calls whose arguments are fixed here, so an error is a bug.
func must[T any](v T, err error) T {
	check(err)
	return v
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}
