package aggregate

import (
	"fmt"

	"github.com/sash/sash/internal/fold"
)

// refused stands in for an aggregator that could not be built, and carries the
// reason to the window's constructor. Called directly, it panics with it.
type refused[In, Acc, Out any] struct{ reason error }

func refuse[In, Acc, Out any](format string, args ...any) Mergeable[In, Acc, Out] {
	return refused[In, Acc, Out]{fmt.Errorf(format, args...)}
}

func (r refused[In, Acc, Out]) Traits() fold.Traits { return fold.Traits{Fault: r.reason} }
func (r refused[In, Acc, Out]) Init(*Acc)           { panic(r.reason) }
func (r refused[In, Acc, Out]) Add(*Acc, []In)      { panic(r.reason) }
func (r refused[In, Acc, Out]) Merge(_, _ *Acc)     { panic(r.reason) }
func (r refused[In, Acc, Out]) Result(*Acc) Out     { panic(r.reason) }
