// Package goroutine tells goroutines apart, and reports how one of them died.
package goroutine

import (
	"fmt"
	"runtime/debug"
)

// PanicError is a panic, or a runtime.Goexit, in a function that a user supplied.
type PanicError struct {
	Value any    // what was passed to panic; nil for a Goexit
	Stack []byte // the goroutine's stack trace at that point
}

// Error returns the panic's value and the stack trace.
func (e *PanicError) Error() string {
	if e.Value == nil {
		return fmt.Sprintf("runtime.Goexit was called\n\n%s", e.Stack)
	}
	return fmt.Sprintf("panic: %v\n\n%s", e.Value, e.Stack)
}

// Unwrap returns the panic's value, if that is an error.
func (e *PanicError) Unwrap() error {
	err, _ := e.Value.(error)
	return err
}

// Guard calls f. If f panics or calls runtime.Goexit, Guard calls died on the same
// goroutine. It then returns after a panic, but a Goexit still ends the goroutine.
func Guard(f func(), died func(*PanicError)) {
	returned := false
	defer func() {
		if !returned {
			died(&PanicError{Value: recover(), Stack: debug.Stack()})
		}
	}()
	f()
	returned = true
}
