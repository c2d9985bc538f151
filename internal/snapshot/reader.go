package snapshot

import (
	"encoding/binary"
	"fmt"
)

// Reader reads what a Writer wrote. After its first error, it returns zeros.
type Reader struct {
	// Version is that of the payload's format.
	Version uint16

	data []byte
	err  error
}

// NewReader returns a reader of a payload that has no envelope.
func NewReader(payload []byte) *Reader { return &Reader{data: payload} }

// Err returns the first error.
func (r *Reader) Err() error { return r.err }

// Remaining returns the number of bytes not yet read.
func (r *Reader) Remaining() int { return len(r.data) }

// Done returns the first error, or one for bytes left unread.
func (r *Reader) Done() error {
	if len(r.data) > 0 {
		r.Damaged("%d bytes are left over", len(r.data))
	}
	return r.err
}

// Damaged records an error that wraps ErrDamaged, if it is the first.
func (r *Reader) Damaged(format string, args ...any) {
	r.Fail(fmt.Errorf("%w: %w", ErrDamaged, fmt.Errorf(format, args...)))
}

// Fail records err, unless it is nil or not the first.
func (r *Reader) Fail(err error) {
	if r.err == nil && err != nil {
		r.err = err
		r.data = nil
	}
}

// Uint reads a varint.
func (r *Reader) Uint() uint64 {
	v, n := binary.Uvarint(r.data)
	if n <= 0 {
		r.Damaged("a number is cut short")
		return 0
	}
	r.data = r.data[n:]
	return v
}

// Len reads a number of items that take at least a byte each, so that a false
// one cannot make the caller allocate out of proportion to the input.
func (r *Reader) Len() int {
	n := r.Uint()
	if n > uint64(len(r.data)) {
		r.Damaged("%d items cannot fit in %d bytes", n, len(r.data))
		return 0
	}
	return int(n)
}

// Fixed reads eight bytes, little-endian.
func (r *Reader) Fixed() int64 {
	if len(r.data) < 8 {
		r.Damaged("a number is cut short")
		return 0
	}
	return int64(binary.LittleEndian.Uint64(r.take(8)))
}

// Bool reads a byte, 1 or 0.
func (r *Reader) Bool() bool { return r.Uint() != 0 }

// Bytes reads a length and that many bytes, which are part of the input.
func (r *Reader) Bytes() []byte { return r.take(r.Len()) }

// Text reads a length and that many bytes.
func (r *Reader) Text() string { return string(r.Bytes()) }

// Expect reads a text, and records an ErrMismatch that names field unless it is want.
func (r *Reader) Expect(field, want string) {
	if got := r.Text(); got != want {
		r.Mismatch(field, got, want)
	}
}

// Mismatch records an error that wraps ErrMismatch, if it is the first.
func (r *Reader) Mismatch(field, got, want string) {
	r.Fail(fmt.Errorf("%w: its %s is %q, not %q", ErrMismatch, field, got, want))
}

func (r *Reader) take(n int) []byte {
	taken := r.data[:n:n]
	r.data = r.data[n:]
	return taken
}
