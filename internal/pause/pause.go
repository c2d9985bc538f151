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
	traps   sync.Map                          // from the name of a step to the *Trap that is set there
	visitor atomic.Pointer[func(step string)] // nil unless Visit is in effect
)

// A Trap holds the first goroutine that reaches a step. Later ones pass.
type Trap struct {
	// Reached is closed once a goroutine is held.
	Reached  chan struct{}
	released chan struct{}
	step     string
}

// Set sets a trap at step, in place of any that is there. Traps are shared by the
// whole process, so tests that set them must not run in parallel.
func Set(step string) *Trap {
	t := &Trap{Reached: make(chan struct{}), released: make(chan struct{}), step: step}
	traps.Store(step, t)
	return t
}

// Release lets the goroutine go on, or removes the trap if none has come.
// It must be called only once.
func (t *Trap) Release() {
	traps.CompareAndDelete(t.step, t)
	close(t.released)
}

// Visit makes every goroutine call visit at each step that it reaches, until the
// returned function is called.
func Visit(visit func(step string)) (stop func()) {
	visitor.Store(&visit)
	return func() { visitor.Store(nil) }
}

// At marks a step. It blocks if a trap is set there, until the trap is released.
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
