package stream

import (
	"bytes"

	"github.com/sash/sash/internal/snapshot"
)

// A position is how far a source has been read.
type position struct {
	read   uint64 // how many values the source has produced
	ended  bool   // the source has no more
	source []byte // from Resumable.AppendPosition, or empty
}

func (p *position) equal(other *position) bool {
	return p.read == other.read && p.ended == other.ended && bytes.Equal(p.source, other.source)
}

func (p *position) save(w *snapshot.Writer) {
	w.Uint(p.read)
	w.Bool(p.ended)
	w.Bytes(p.source)
}

func (p *position) load(r *snapshot.Reader) {
	p.read = r.Uint()
	p.ended = r.Bool()
	p.source = append([]byte(nil), r.Bytes()...) // nil if empty, which Resume takes for the start
}
