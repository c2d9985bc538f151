// Package stream builds topologies in the manner of Trident: a source, stages,
// windows and a sink, with checkpoints that survive a restart.
//
// A [Stream] only describes work; one of its sink methods, such as
// [Stream.Run], does it. Each source has a goroutine, which also runs the stages
// up to the first KeyBy, Stamp, Merge or Window. All the rest runs on the goroutine
// that called the sink method. So each function of a topology is called by one
// goroutine, but two of them may run at the same time.
package stream

import "github.com/sash/sash/window"

// A run looks like this, with one upper row for each source:
//
//	source's goroutine:  reader -> stages -> handoff
//	                                            |
//	driver:                                  handoff -> stages -> window stage -> sink
//
// The driver is the goroutine that called the sink method.
//
// Generic code is compiled again in each user's package, for each type. So the
// generic functions here do only what touches a key or a value, a batch at a time.
// All else is plain code, which sees keys and values as a raw.Slice. It is the type
// parameters of Stream and Keyed that guarantee that a stage reads those as the
// types that the stage before it wrote.
//
// The functions that make plans are marked go:noinline. Inlining one would copy its
// closure into the user's package, once for each call.

// Stream is a sequence of values, in processing time unless it has passed [Stream.Stamp].
type Stream[T any] struct {
	plan plan // its batches have values of type T, and no keys

	// onLate is the hook for the Window that follows. By naming T, it also keeps
	// a Stream of one type from being converted to a Stream of another.
	onLate func(window.Event[struct{}, T])
}

// Keyed is a Stream whose values each have a key, for [Window].
type Keyed[K comparable, T any] struct {
	plan   plan // it ends on the driver, and its batches have keys of type K and values of type T
	onLate func(window.Event[K, T])
}

// Input is a [Stream], whose values all have the key struct{}, or a [Keyed].
type Input[K comparable, T any] interface {
	// input returns a plan that ends on the driver, and the hook for late values.
	input() (plan, func(window.Event[K, T]))
}

func (s Stream[T]) input() (plan, func(window.Event[struct{}, T])) { return s.onDriver(), s.onLate }

func (s Keyed[K, T]) input() (plan, func(window.Event[K, T])) { return s.plan, s.onLate }

// onDriver returns the stream's plan, extended so that it ends on the driver.
//
//go:noinline
func (s Stream[T]) onDriver() plan { return s.plan.withHandoff(newColumn[T]) }
