package stream

import (
	"bytes"
	"slices"

	"github.com/sash/sash/internal/snapshot"
	"github.com/sash/sash/window"
)

// backlog is what a source has given and the driver has not yet taken.
type backlog[K comparable, T any] struct {
	keys     []K // one for each value, or none
	values   []T
	ids      []ID   // one for each value, or none
	spans    []span // they cover the values, if a stage needs times
	silentAt window.Time
	position position // after the values
}

// span is values that were read at one time. It starts where the one before ends.
type span struct {
	end int
	at  window.Time
}

// longSpan is worth a batch of its own, since windows are faster with one time for all.
const longSpan = 64

// cut returns where the batch ends that begins at start, and appends its times
// to dst: one each, one for all, or none. None of them is below floor.
func cut(dst []window.Time, spans []span, start, end int, floor window.Time) (times []window.Time, rest []span, _ int) {
	if len(spans) == 0 {
		return dst, nil, end
	}
	if first := spans[0]; first.end-start >= longSpan || first.end >= end {
		if first.end <= end {
			spans = spans[1:]
		}
		return append(dst, max(first.at, floor)), spans, min(first.end, end)
	}
	for ; len(spans) > 0 && spans[0].end <= end && spans[0].end-start < longSpan; spans = spans[1:] {
		for floor = max(spans[0].at, floor); start < spans[0].end; start++ {
			dst = append(dst, floor)
		}
	}
	return dst, spans, start
}

// section returns column[start:end], or nothing of a column that is not in use.
func section[T any](column []T, start, end int) []T {
	if len(column) == 0 {
		return nil
	}
	return slices.Clip(column[start:end])
}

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
