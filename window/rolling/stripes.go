package rolling

import (
	"math/bits"
	"math/rand/v2"
	"runtime"
	"sync/atomic"
	"unsafe"

	"golang.org/x/sys/cpu"
)

// A stripe holds records of the newest bucket until they are drained into it.
// Goroutines that record to different stripes share no cache line that they write.
type stripe[In, Acc any] struct {
	// word is a packedWord or a lockWord. In both, the low bits are the stripe's
	// generation, which changes each time that a bucket is closed. So a
	// compare-and-swap that was prepared for one bucket fails in the next.
	word atomic.Uint64

	// These are used only with a lockWord, and belong to the holder of its lock.
	scratch [1]In // the argument of Add; a slice of a local would escape to the heap
	acc     Acc
}

const (
	generationBits = 12
	generationMask = 1<<generationBits - 1
)

// A generationStep is what a drain adds to a stripe's generation.
type generationStep uint64

const (
	sameGeneration generationStep = 0 // the bucket stays open
	nextGeneration generationStep = 1 // the bucket is being closed
)

// emptyWord returns the word of an empty stripe whose generation is step after that of word.
func emptyWord(word uint64, step generationStep) uint64 {
	return (word + uint64(step)) & generationMask
}

type paddedStripe[In, Acc any] struct {
	_      cpu.CacheLinePad
	stripe stripe[In, Acc]
}

// A stripeSet is one stripe until two goroutines collide on it, and then many.
// So a statistic that is never contended stays small.
type stripeSet[In, Acc any] struct {
	many  atomic.Pointer[[]paddedStripe[In, Acc]] // set at most once; its length is a power of two
	salt  atomic.Uint64                           // the multiplier of pick's hash; odd once many is set
	first stripe[In, Acc]                         // still drained once many is set, as it may hold records
}

const (
	// maxProbes is the number of stripes that a record tries before it takes the mutex.
	maxProbes = 4

	maxStripeBits = 6
	maxStripes    = 1 << maxStripeBits

	// minStackBits is log₂ of the size of the smallest goroutine stack.
	minStackBits = 11

	// collisionsPerSalt is the mean number of collisions between changes of the salt.
	collisionsPerSalt = 256
)

// pick returns the stripe for the calling goroutine's given probe. It tells
// goroutines apart by the addresses of their stacks, which costs far less than a
// token from a sync.Pool. Any stripe is correct, so it does no harm if a stack moves.
func (s *stripeSet[In, Acc]) pick(probe int) *stripe[In, Acc] {
	many := s.many.Load()
	if many == nil {
		return &s.first
	}
	var local byte
	hash := uint64(uintptr(unsafe.Pointer(&local))>>minStackBits) * s.salt.Load()
	return &(*many)[(int(hash>>(64-maxStripeBits))+probe)&(len(*many)-1)].stripe
}

// collided spreads goroutines out after two have met on a stripe. The first call
// allocates more stripes. Later calls now and then change the salt, which maps
// goroutines to stripes afresh.
func (s *stripeSet[In, Acc]) collided() {
	if s.many.Load() == nil {
		// This is twice GOMAXPROCS, rounded up to a power of two.
		count := 2 << bits.Len(uint(runtime.GOMAXPROCS(0)-1))
		count = min(max(count, maxProbes), maxStripes)
		many := make([]paddedStripe[In, Acc], count)
		s.salt.Store(rand.Uint64() | 1)
		s.many.CompareAndSwap(nil, &many)
	} else if rand.Uint32()%collisionsPerSalt == 0 {
		s.salt.Store(rand.Uint64() | 1)
	}
}

// all yields every stripe.
func (s *stripeSet[In, Acc]) all(yield func(*stripe[In, Acc]) bool) {
	if !yield(&s.first) {
		return
	}
	if many := s.many.Load(); many != nil {
		for i := range *many {
			if !yield(&(*many)[i].stripe) {
				return
			}
		}
	}
}
