// Package snapshot holds what all stored state shares: a checked, versioned
// envelope, and the encoding of numbers and of users' types inside it.
// docs/recovery.md gives the format.
package snapshot

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
)

// The reasons for which stored state is refused.
var (
	ErrDamaged  = errors.New("snapshot is damaged")
	ErrNewer    = errors.New("snapshot is from a newer format")
	ErrMismatch = errors.New("snapshot is from another configuration")
)

const (
	magic        = "SASH"
	headerSize   = len(magic) + 4 + 2 + 8 // and kind, version, payload length
	checksumSize = 4
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// Format is a kind of payload, at the version that this release writes.
type Format struct {
	Kind    string // four bytes
	Version uint16
}

// Begin starts an envelope at the end of dst.
func (f Format) Begin(dst []byte) *Writer {
	w := &Writer{Buf: dst, start: len(dst)}
	w.Buf = append(append(w.Buf, magic...), f.Kind...)
	w.Buf = binary.LittleEndian.AppendUint16(w.Buf, f.Version)
	w.Fixed(0)
	return w
}

// Seal ends the envelope and returns the extended dst, or dst as it was and
// the first error in writing.
func (w *Writer) Seal() ([]byte, error) {
	if w.err != nil {
		return w.Buf[:w.start], w.err
	}
	envelope := w.Buf[w.start:]
	binary.LittleEndian.PutUint64(envelope[headerSize-8:], uint64(len(envelope)-headerSize))
	return binary.LittleEndian.AppendUint32(w.Buf, crc32.Checksum(envelope, castagnoli)), nil
}

// Open checks the envelope at the start of data, and returns a reader of its
// payload and the bytes that follow it.
func (f Format) Open(data []byte) (r *Reader, rest []byte, err error) {
	if len(data) < headerSize+checksumSize {
		return nil, nil, fmt.Errorf("%w: it ends after %d bytes", ErrDamaged, len(data))
	}
	if string(data[:len(magic)]) != magic {
		return nil, nil, fmt.Errorf("%w: it starts with %q, not %q", ErrDamaged, data[:len(magic)], magic)
	}
	length := binary.LittleEndian.Uint64(data[headerSize-8:])
	if have := len(data) - headerSize - checksumSize; length > uint64(have) {
		return nil, nil, fmt.Errorf("%w: it has %d of %d bytes", ErrDamaged, have, length)
	}
	end := headerSize + int(length)
	if crc32.Checksum(data[:end], castagnoli) != binary.LittleEndian.Uint32(data[end:]) {
		return nil, nil, fmt.Errorf("%w: its checksum is wrong", ErrDamaged)
	}
	kind, version := string(data[4:8]), binary.LittleEndian.Uint16(data[8:])
	if kind != f.Kind {
		return nil, nil, fmt.Errorf("%w: its kind is %q, not %q", ErrMismatch, kind, f.Kind)
	}
	if version > f.Version {
		const format = "%w: its version is %d, and this release reads up to %d"
		return nil, nil, fmt.Errorf(format, ErrNewer, version, f.Version)
	}
	return &Reader{Version: version, data: data[headerSize:end]}, data[end+checksumSize:], nil
}

// OpenWhole is Open for data that holds one envelope and nothing else.
func (f Format) OpenWhole(data []byte) (*Reader, error) {
	r, rest, err := f.Open(data)
	if err == nil && len(rest) > 0 {
		return nil, fmt.Errorf("%w: %d bytes follow its end", ErrDamaged, len(rest))
	}
	return r, err
}
