package migrate

import (
	"github.com/sash/sash/internal/raw"
	"github.com/sash/sash/internal/snapshot"
)

// ringShape is how version 1 laid out the closed panes of a count window.
//
// A ring had two halves, which took turns to be filled with panes. Past the place that
// was being filled, that half still held suffixes from its last turn: each slot merged
// with all later ones of the half. Meanwhile the other half was turned from panes into
// suffixes, a chunk for each chunk filled, its last chunk first. A window that fitted
// one chunk had a single half, which was turned into suffixes whenever it was full.
type ringShape struct {
	isSingle bool
	half     int // its slots
	chunk    int // the slots of each chunk but a half's last
	chunks   int // in a half
}

func newRingShape(panes int, owner Owner) ringShape {
	const keyedChunk, singleChunk, distantChunk, distantHalf = 32, 512, 64, 1 << 13
	chunk := keyedChunk
	if owner == Single {
		chunk = singleChunk
		if panes/2 > distantHalf {
			chunk = distantChunk
		}
	}
	s := ringShape{isSingle: panes <= chunk, half: max(1, panes/2)}
	if s.isSingle {
		s.half *= 2
	}
	s.chunk = min(chunk, s.half)
	s.chunks = (s.half + s.chunk - 1) / s.chunk
	return s
}

// slot is one accumulator of a ring.
type slot struct {
	acc raw.Pointer
	// holdsNext says that it is a suffix, which has the values of the next slot in it.
	holdsNext bool
}

// read reads a ring, and returns its slots from the oldest to the newest.
//
// A ring is its place, or 0 if there is none; two running accumulators, which can be
// had from the rest; and its chunks, ending with the one that was being filled. Each
// chunk is stored at full length, with one spare slot after it. The place is one more
// than the slots filled so far, where no more than two whole halves count.
func (s ringShape) read(r *snapshot.Reader, readAcc func(*snapshot.Reader) raw.Pointer) []slot {
	place := r.Uint()
	if place > 3*uint64(s.half) || s.isSingle && place > uint64(s.half) {
		r.Damaged("place %d is outside the ring", place)
	}
	if place == 0 || r.Err() != nil {
		return nil
	}
	readAcc(r)
	readAcc(r)
	turns, filled := int(place-1)/s.half, int(place-1)%s.half
	current := filled / s.chunk

	// Slots are numbered along the halves, from the start of the one that was being filled.
	// The other half is just before that, and the older part of this one is before both.
	storedChunks := min(turns*s.chunks+current+1, 2*s.chunks)
	scannedFrom := -s.half + (s.chunks-1-current)*s.chunk
	var oldest, slots []slot
	for n := current - storedChunks + 1; n <= current && r.Err() == nil; n++ {
		halvesBack := (s.chunks - 1 - n) / s.chunks
		inHalf := (n + halvesBack*s.chunks) * s.chunk
		for i := inHalf; i <= inHalf+s.chunk && r.Err() == nil; i++ {
			acc, number := readAcc(r), i-halvesBack*s.half
			switch isLast := i == s.half-1; {
			case i == inHalf+s.chunk || i >= s.half: // a spare slot
			case number >= filled:
				oldest = append(oldest, slot{acc, !isLast})
			case number >= 0:
				slots = append(slots, slot{acc, false})
			default:
				slots = append(slots, slot{acc, !isLast && (number >= scannedFrom || halvesBack == 2)})
			}
		}
	}
	if turns < 2 && !s.isSingle { // what is not yet filled has never been
		return slots
	}
	return append(oldest, slots...)
}
