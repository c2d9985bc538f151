package stream

import "github.com/sash/sash/internal/kernel"

// ID names a value that reaches a sink, so that the sink can tell one that is
// delivered again after a restart. It is a 64-bit hash: of a result's key and
// bounds, or else of a value's place in its source.
//
// A source that is not [Resumable] gives new values in each run. They get new
// IDs, and so do the results that a count or the source's end cuts from them.
// In processing time a replayed event is stamped anew, and count windows behind
// a Merge may be cut elsewhere, so there a replay gives other results.
type ID uint64

// derive returns the ID of the n-th thing that comes of what id names.
func (id ID) derive(n uint64) ID {
	const multiplier = 0xd6e8feb86659fd93 // IDs are stored by users, so it must not change
	seed := kernel.Scramble(uint64(id), 1, multiplier)
	return ID(kernel.Scramble(n, seed, multiplier))
}
