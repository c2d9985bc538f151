package goroutine

import (
	"runtime"
	"slices"
	"sync"
)

// Group is the goroutines that are inside its Run. It lets a function that is
// about to wait for them find out that it is one of them. The zero value is empty.
type Group struct{ members sync.Map } // of id

// Run calls f with the caller as a member.
func (g *Group) Run(f func()) {
	member := current()
	g.members.Store(member, nil)
	defer g.members.Delete(member)
	landmark(f)
}

// HasCaller reports whether the caller is a member.
func (g *Group) HasCaller() bool {
	if !inSomeGroup() {
		return false
	}
	_, found := g.members.Load(current())
	return found
}

// landmark leaves landmarkPC in the stack of f.
//
//go:noinline
func landmark(f func()) { f() }

var landmarkPC = func() uintptr {
	var pc [1]uintptr
	landmark(func() { runtime.Callers(2, pc[:]) })
	return pc[0]
}()

// inSomeGroup spares most callers current, which is many times as slow.
func inSomeGroup() bool {
	var pcs [64]uintptr
	n := runtime.Callers(2, pcs[:])
	return n == len(pcs) || slices.Contains(pcs[:n], landmarkPC)
}

// id names a goroutine by the first line of its stack trace, up to its state.
type id [32]byte

var traces = sync.Pool{New: func() any { return new(id) }}

func current() (caller id) {
	trace := traces.Get().(*id)
	defer traces.Put(trace)
	for i, c := range trace[:runtime.Stack(trace[:], false)] {
		if i > len("goroutine ") && c == ' ' {
			break
		}
		caller[i] = c
	}
	return caller
}
