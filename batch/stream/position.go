package stream

import (
	"bytes"

	"github.com/sash/sash/internal/snapshot"
)

// position is how far a source has been read.
type position struct {
	read   uint64
	ended  bool
	source []byte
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
	p.read, p.ended, p.source = r.Uint(), r.Bool(), append([]byte(nil), r.Bytes()...)
}
