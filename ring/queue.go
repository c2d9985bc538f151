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

const (
	closedBit = 1 << 63
	backOff   = 8000 // cycles
)

// Queue is a bounded queue that any goroutine pushes to, and that one goroutine
// drains in runs. It allocates nothing once made.
//
// Each value has a position, counted from 0. A producer claims one, which makes
// the slot its own, fills the slot, and stamps it, which hands it to the consumer.
// Release hands it back. Values come out in the order of their claims.
//
// TryPush is lock-free, and Peek and Release are wait-free. But a producer that
// is paused between claim and stamp hides the later values until it goes on.
type Queue[T any] struct {
	values []T
	// stamps[i] is the low bits of position+1 once values[i] holds that position.
	// They stand apart so that a run of values is one slice.
	stamps   []atomic.Uint32
	capacity uint64 // at most len(values), which is a power of two
	pointers bool   // a T may hold some

	_    cpu.CacheLinePad
	tail atomic.Uint64 // positions claimed, and closedBit
	_    cpu.CacheLinePad
	head atomic.Uint64 // positions released
	_    cpu.CacheLinePad

	peeked int // what is left of the last Peek; the consumer's own
}

// NewQueue returns an empty queue with room for exactly capacity values.
func NewQueue[T any](capacity int) (*Queue[T], error) {
	if err := checkCapacity(capacity); err != nil {
		return nil, err
	}
	slots := 1 << bits.Len(uint(capacity-1))
	if err := checkBytes(capacity, slots, reflect.TypeFor[T]().Size()+unsafe.Sizeof(atomic.Uint32{})); err != nil {
		return nil, err
	}
	return &Queue[T]{
		values: make([]T, slots), stamps: make([]atomic.Uint32, slots),
		capacity: uint64(capacity), pointers: !raw.PointerFree[T](),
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
			slot := position & uint64(len(q.values)-1)
			value, stamp := &q.values[slot], &q.stamps[slot]
			*value = v
			// This hands the slot over. It also fetches later slots, which were
			// last in the consumer's cache and would stall the claims to come.
			kernel.Publish(stamp, uint32(position+1), uintptr(unsafe.Pointer(value))+16*unsafe.Sizeof(v), uintptr(unsafe.Pointer(stamp))+128)
			if pause.Enabled {
				pause.At("queue stamped")
			}
			return nil
		}
		// Another producer won. Letting it keep the cache line for a while is
		// faster for both than passing the line back and forth.
		kernel.Idle(backOff)
	}
}

// Peek returns the oldest values that are ready, at most limit of them. They
// stay in the queue, and are the consumer's to read until Release.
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

// Release drops the first n values of the last Peek, or all if there are fewer,
// and the pointers in them.
func (q *Queue[T]) Release(n int) {
	n = min(max(n, 0), q.peeked)
	q.peeked -= n
	head := q.head.Load()
	if released := q.values[head&uint64(len(q.values)-1):][:n]; q.pointers {
		clear(released)
	}
	q.head.Store(head + uint64(n)) // hands the slots back
}

// Pushed returns the number of positions ever claimed. Each is, or is about to
// be, a value that Peek returns.
func (q *Queue[T]) Pushed() uint64 { return q.tail.Load() &^ closedBit }

// Released returns the number of values ever released.
func (q *Queue[T]) Released() uint64 { return q.head.Load() }

// Close refuses later pushes, which makes Pushed final. The consumer may go on.
func (q *Queue[T]) Close() { q.tail.Or(closedBit) }
