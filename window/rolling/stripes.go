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
// The low bits of its word count turnovers, so a swap that was prepared for one
// bucket fails in the next. The rest of the word belongs to the kind.
type stripe[In, Acc any] struct {
	word  atomic.Uint64
	value [1]In // staged here, since a slice of a local would escape
	acc   Acc
}

const (
	turnBits = 12
	turnMask = 1<<turnBits - 1
)

// emptied returns the word of an empty stripe, some turnovers after word.
func emptied(word, turns uint64) uint64 { return (word + turns) & turnMask }

type paddedStripe[In, Acc any] struct {
	_ cpu.CacheLinePad
	stripe[In, Acc]
}

// stripes is one stripe until two goroutines collide on it, and then many.
type stripes[In, Acc any] struct {
	many atomic.Pointer[[]paddedStripe[In, Acc]] // a power of two of them
	salt atomic.Uint64
	only stripe[In, Acc]
}

// probes is the number of stripes that a record tries before it takes the mutex.
const probes = 4

// pick returns the stripe for a goroutine's given try. It tells goroutines apart
// by their stacks, which costs far less than a token from a sync.Pool.
func (s *stripes[In, Acc]) pick(try int) *stripe[In, Acc] {
	many := s.many.Load()
	if many == nil {
		return &s.only
	}
	var local byte
	hash := uint64(uintptr(unsafe.Pointer(&local))>>11) * s.salt.Load()
	return &(*many)[(int(hash>>58)+try)&(len(*many)-1)].stripe
}

// collided spreads goroutines out: over more stripes at first, and later, now
// and then, by dealing them out afresh.
func (s *stripes[In, Acc]) collided() {
	const maxStripes, patience = 64, 256
	if s.many.Load() == nil {
		many := make([]paddedStripe[In, Acc], min(maxStripes, max(probes, 2<<bits.Len(uint(runtime.GOMAXPROCS(0)-1)))))
		s.salt.Store(rand.Uint64() | 1)
		s.many.CompareAndSwap(nil, &many)
	} else if rand.Uint32()%patience == 0 {
		s.salt.Store(rand.Uint64() | 1)
	}
}

func (s *stripes[In, Acc]) all(yield func(*stripe[In, Acc]) bool) {
	if !yield(&s.only) {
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
