package snapshot

import (
	"bytes"
	"encoding/binary"
)

// Writer appends to a payload. It keeps the first error for Seal.
type Writer struct {
	Buf     []byte
	start   int // of the envelope, in Buf
	err     error
	encoded bytes.Buffer // a value as CBOR, before its length is known
}

// Fail records err, unless it is nil or not the first.
func (w *Writer) Fail(err error) {
	if w.err == nil {
		w.err = err
	}
}

// Uint appends a varint.
func (w *Writer) Uint(v uint64) { w.Buf = binary.AppendUvarint(w.Buf, v) }

// Len appends a number of items or bytes, as a varint.
func (w *Writer) Len(n int) { w.Uint(uint64(n)) }

// Fixed appends eight bytes, little-endian.
func (w *Writer) Fixed(v int64) { w.Buf = binary.LittleEndian.AppendUint64(w.Buf, uint64(v)) }

// Bytes appends b after its length.
func (w *Writer) Bytes(b []byte) {
	w.Len(len(b))
	w.Buf = append(w.Buf, b...)
}

// Text appends s after its length.
func (w *Writer) Text(s string) {
	w.Len(len(s))
	w.Buf = append(w.Buf, s...)
}

// Bool appends a byte, 1 or 0.
func (w *Writer) Bool(v bool) {
	if v {
		w.Uint(1)
	} else {
		w.Uint(0)
	}
}

// Err returns the first error.
func (w *Writer) Err() error { return w.err }
