// Package pause lets a test stop a goroutine at a named step of a lock-free
// protocol. Without the build tag "pause", a step written as
//
//	if pause.Enabled {
//		pause.At("queue claimed")
//	}
//
// compiles to nothing.
package pause

import (
	"sync"
	"sync/atomic"
)

var (
	traps   sync.Map // step → *Trap
	visitor atomic.Pointer[func(step string)]
)

// Trap holds the first goroutine that reaches a step.
type Trap struct {
	// Reached is closed once a goroutine is held.
	Reached  chan struct{}
	released chan struct{}
	step     string
}

// Set returns a trap at step.
func Set(step string) *Trap {
	t := &Trap{Reached: make(chan struct{}), released: make(chan struct{}), step: step}
	traps.Store(step, t)
	return t
}

// Release lets the goroutine go on, or removes the trap if none has come.
func (t *Trap) Release() {
	traps.CompareAndDelete(t.step, t)
	close(t.released)
}

// Visit has every step call visit, until the returned function is called.
func Visit(visit func(step string)) (stop func()) {
	visitor.Store(&visit)
	return func() { visitor.Store(nil) }
}

// At marks a step.
func At(step string) {
	if visit := visitor.Load(); visit != nil {
		(*visit)(step)
	}
	if found, ok := traps.LoadAndDelete(step); ok {
		t := found.(*Trap)
		close(t.Reached)
		<-t.released
	}
}
