package ring

import (
	"errors"
	"math/bits"
	"reflect"
	"sync/atomic"
	"unsafe"

	"golang.org/x/sys/cpu"

	"github.com/sash/sash/internal/kernel"
	"github.com/sash/sash/internal/pause"
	"github.com/sash/sash/internal/raw"
)

// The reasons for which a push is refused.
var (
	ErrFull   = errors.New("ring: queue is full")
	ErrClosed = errors.New("ring: queue is closed")
)

// closedBit is the flag in a queue's tail:
//
//	   63    62                          0
//	+--------+----------------------------+
//	| closed | the next position to claim |
//	+--------+----------------------------+
//
// A closed tail is greater than any position, so the one comparison that finds a
// queue full also finds it closed. The word has no methods, because Queue is compiled
// in packages that do not import this one, where they would not be inlined.
const closedBit = 1 << 63

const (
	// backOffCycles is how long a producer idles after it loses a race for a position.
	backOffCycles = 8000

	// A producer prefetches this far past the value and the stamp that it writes.
	prefetchValues     = 16
	prefetchStampBytes = 128
)

// Queue is a bounded queue that any goroutine may push to, and that one goroutine,
// the consumer, drains a slice at a time. It allocates nothing once made, and must
// not be copied.
//
// Each value has a position, counted from 0, and values come out in that order. The
// slot for a position has one owner at a time:
//
//  1. A producer claims the position, and so owns the slot and may fill it.
//  2. The producer stamps the slot with the position, which hands it to the consumer.
//  3. The consumer releases the slot, which frees it for a later position.
//
// TryPush is lock-free, and Peek and Release are wait-free. But a producer that is
// paused between steps 1 and 2 hides all later values until it goes on.
type Queue[T any] struct {
	values []T // its length is a power of two; a position's slot is its low bits
	// stamps[i] is the low 32 bits of position+1 once values[i] holds that position.
	// The stamps are kept apart from the values so that Peek can return a plain slice.
	stamps      []atomic.Uint32
	capacity    uint64 // at most len(values)
	hasPointers bool   // whether a T may hold pointers, which Release must clear

	// Producers write tail and the consumer writes head, so each has its own cache line.
	_    cpu.CacheLinePad
	tail atomic.Uint64 // the number of positions claimed, at most head+capacity, and closedBit
	_    cpu.CacheLinePad
	head atomic.Uint64 // the number of positions released
	_    cpu.CacheLinePad

	peeked int // the values of the last Peek that are not yet released; only the consumer uses it
}

// NewQueue returns an empty queue with room for exactly capacity values. The capacity
// must be from 1 to [MaxCapacity], and take no more than [MaxBytes].
func NewQueue[T any](capacity int) (*Queue[T], error) {
	if err := checkCapacity(capacity); err != nil {
		return nil, err
	}
	slots := 1 << bits.Len(uint(capacity-1))
	slotSize := reflect.TypeFor[T]().Size() + unsafe.Sizeof(atomic.Uint32{})
	if err := checkBytes(capacity, slots, slotSize); err != nil {
		return nil, err
	}
	return &Queue[T]{
		values:      make([]T, slots),
		stamps:      make([]atomic.Uint32, slots),
		capacity:    uint64(capacity),
		hasPointers: !raw.PointerFree[T](),
	}, nil
}

// TryPush adds v, or returns [ErrFull] or [ErrClosed]. It never waits. The push
// synchronizes before the Peek that returns v.
func (q *Queue[T]) TryPush(v T) error {
	for {
		position := q.tail.Load()
		if position >= q.head.Load()+q.capacity {
			if position >= closedBit {
				return ErrClosed
			}
			return ErrFull
		}
		if pause.Enabled {
			pause.At("queue about to claim")
		}
		if q.tail.CompareAndSwap(position, position+1) {
			if pause.Enabled {
				pause.At("queue claimed")
			}
			// This producer now owns the slot.
			slot := position & uint64(len(q.values)-1)
			value := &q.values[slot]
			stamp := &q.stamps[slot]
			*value = v

			// Later slots were last in the consumer's cache, and would stall the
			// pushes to come unless they are prefetched.
			laterValue := uintptr(unsafe.Pointer(value)) + prefetchValues*unsafe.Sizeof(v)
			laterStamp := uintptr(unsafe.Pointer(stamp)) + prefetchStampBytes
			// This store hands the slot to the consumer.
			kernel.Publish(stamp, uint32(position+1), laterValue, laterStamp)
			if pause.Enabled {
				pause.At("queue stamped")
			}
			return nil
		}
		// Another producer won. Letting it keep the cache line for a while is
		// faster for both than passing the line back and forth.
		kernel.Idle(backOffCycles)
	}
}

// Peek returns the oldest values that are ready, at most limit of them. They
// stay in the queue, and are the consumer's to read until Release. The slice stops
// where the ring wraps around, so more may be ready. Only the consumer may call Peek.
func (q *Queue[T]) Peek(limit int) []T {
	head := q.head.Load()
	slot := int(head & uint64(len(q.values)-1))
	stamps := q.stamps[slot:][:min(max(limit, 0), len(q.values)-slot)]
	n := 0
	for n < len(stamps) && stamps[n].Load() == uint32(head)+uint32(n)+1 {
		n++
	}
	q.peeked = n
	return q.values[slot : slot+n : slot+n]
}

// Release removes the first n values of the last Peek, or all if there are fewer,
// and clears any pointers in them. Only the consumer may call it.
func (q *Queue[T]) Release(n int) {
	n = min(max(n, 0), q.peeked)
	q.peeked -= n
	head := q.head.Load()
	released := q.values[head&uint64(len(q.values)-1):][:n]
	if q.hasPointers {
		clear(released)
	}
	q.head.Store(head + uint64(n)) // this store hands the slots back to the producers
}

// Pushed returns the number of positions ever claimed. Each is, or is about to
// be, a value that Peek returns.
func (q *Queue[T]) Pushed() uint64 { return q.tail.Load() &^ closedBit }

// Released returns the number of values ever released.
func (q *Queue[T]) Released() uint64 { return q.head.Load() }

// Close refuses later pushes, which makes Pushed final. The consumer may still
// drain the queue. Any goroutine may call Close, and more than once.
func (q *Queue[T]) Close() { q.tail.Or(closedBit) }
