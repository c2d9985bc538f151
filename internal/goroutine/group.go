package goroutine

import (
	"runtime"
	"slices"
	"sync"
)

// A Group is the set of goroutines that are inside its Run. A function that is about
// to wait for them can ask whether it is running on one of them, and so avoid a deadlock.
//
// The zero value is empty. A Group is safe for concurrent use, and must not be copied.
type Group struct {
	members sync.Map // a set of id
}

// Run calls f, and makes the calling goroutine a member until f ends.
func (g *Group) Run(f func()) {
	member := currentID()
	g.members.Store(member, nil)
	defer g.members.Delete(member)
	callMarked(f)
}

// HasCaller reports whether the calling goroutine is a member.
func (g *Group) HasCaller() bool {
	if !mayBeMember() {
		return false
	}
	_, found := g.members.Load(currentID())
	return found
}

// callMarked calls f, and so leaves markerPC on the stack while f runs.
//
//go:noinline
func callMarked(f func()) { f() }

// markerPC is the return address of the call in callMarked.
var markerPC = func() uintptr {
	var pc [1]uintptr
	callMarked(func() { runtime.Callers(2, pc[:]) })
	return pc[0]
}()

// mayBeMember returns false if the calling goroutine is certainly in no Group: its whole
// stack was searched, and markerPC is not there. That is much faster than currentID.
func mayBeMember() bool {
	var pcs [64]uintptr
	n := runtime.Callers(2, pcs[:])
	return n == len(pcs) || slices.Contains(pcs[:n], markerPC)
}

// An id names a goroutine by the start of its stack trace, such as "goroutine 18",
// padded with zeros.
type id [32]byte

// traces holds buffers for runtime.Stack, whose argument escapes to the heap.
var traces = sync.Pool{New: func() any { return new(id) }}

// currentID returns the id of the calling goroutine.
func currentID() (caller id) {
	trace := traces.Get().(*id)
	defer traces.Put(trace)
	n := runtime.Stack(trace[:], false)
	for i, c := range trace[:n] {
		if i > len("goroutine ") && c == ' ' { // the number has ended
			break
		}
		caller[i] = c
	}
	return caller
}
