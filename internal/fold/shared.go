package fold

import (
	"sync"

	"github.com/sash/sash/internal/raw"
)

// Shared is a built-in aggregator whose operations any goroutine may call. It serves code that
// calls an aggregator's methods itself, as a user's own aggregator may. The engines
// do not go through it.
type Shared struct {
	aggregator Aggregator
	err        error
	ops        *Ops
	spare      sync.Pool // of Ops, if they have scratch
}

// Share returns the aggregator for any goroutine. If err is not nil, constructors
// of windows will return it, and the operations panic with it.
//
//go:noinline
func Share(aggregator Aggregator, err error) *Shared { // inlined, its closure would be compiled by every user
	s := &Shared{aggregator: aggregator, err: err}
	if err == nil {
		s.ops = aggregator.NewOps()
		s.spare.New = func() any { return aggregator.NewOps() }
	}
	return s
}

// Untyped returns the aggregator, or what is wrong with its parameters.
func (s *Shared) Untyped() (Aggregator, error) { return s.aggregator, s.err }

// Name returns the aggregator's name.
func (s *Shared) Name() string { return s.aggregator.Name }

// Ops returns the operations, of which any goroutine may call Init and Merge.
func (s *Shared) Ops() *Ops {
	if s.err != nil {
		panic(s.err)
	}
	return s.ops
}

// Add is Ops.Add.
func (s *Shared) Add(acc raw.Pointer, values raw.Slice) {
	ops := s.take()
	ops.Add(acc, values)
	s.put(ops)
}

// Result is Ops.Result.
func (s *Shared) Result(out, acc raw.Pointer) {
	ops := s.take()
	ops.Result(out, acc)
	s.put(ops)
}

func (s *Shared) take() *Ops {
	if !s.Ops().HasScratch {
		return s.ops
	}
	return s.spare.Get().(*Ops)
}

func (s *Shared) put(ops *Ops) {
	if ops != s.ops {
		s.spare.Put(ops)
	}
}
