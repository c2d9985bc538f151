package stream

import (
	"github.com/sash/sash/internal/raw"
	"github.com/sash/sash/internal/snapshot"
)

// An encoder writes a value of one type as a snapshot would hold it. Equal values give
// equal bytes in every run, so those can be hashed. It belongs to one goroutine.
type encoder func(w *snapshot.Writer, value raw.Pointer)

// newKeyEncoder returns the encoder for K, or an error if such keys cannot be stored.
func newKeyEncoder[K comparable]() (encoder, error) {
	codec, err := snapshot.NewKeyCodec[K]()
	if err != nil {
		return nil, err
	}
	return func(w *snapshot.Writer, key raw.Pointer) { codec.Write(w, (*K)(key)) }, nil
}

// newValueEncoder returns the encoder for T, or nil if such values cannot be stored.
func newValueEncoder[T any]() encoder {
	codec, err := snapshot.NewCodec[T]("value")
	if err != nil {
		return nil
	}
	return func(w *snapshot.Writer, value raw.Pointer) { codec.Write(w, (*T)(value)) }
}
