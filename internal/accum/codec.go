package accum

import (
	"github.com/sash/sash/internal/raw"
	"github.com/sash/sash/internal/snapshot"
)

// Write appends the accumulator of a slot to a snapshot.
func (s *Store) Write(w *snapshot.Writer, codec *snapshot.Codec, slot raw.Pointer) {
	codec.Write(w, s.Peek(slot))
}

// Read sets an empty slot to the next accumulator of a snapshot.
func (s *Store) Read(r *snapshot.Reader, codec *snapshot.Codec, slot raw.Pointer) {
	before := r.Remaining()
	acc := s.Open(slot, 0)
	codec.Read(r, acc)
	if s.Ops.Decoded != nil {
		s.Ops.Decoded(acc)
	}
	// How many values made it is not stored, but its length tells its size as well.
	const bytesPerValue = 8
	s.Open(slot, int64(before-r.Remaining())/bytesPerValue)
}
