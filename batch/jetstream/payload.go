package jetstream

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
)

// packTarget is the size at which a message is full. Larger ones gain little,
// and hold up a connection's other traffic.
const packTarget = 256 << 10

// Decode appends the values of a payload to dst. That is JSON values, one after
// another: one event on its own, or many as JSON Lines. A float may be a string,
// as "NaN", "+Inf" and "-Inf" must be. On an error it appends none.
//
// A result that is too large for a message goes on in the next of its subject. So
// join messages of results until one ends in a newline.
func Decode[T any](dst []T, payload []byte) ([]T, error) {
	end := len(bytes.TrimRight(payload, " \t\r\n"))
	values, err := decodeAll(dst, json.NewDecoder(bytes.NewReader(payload)), end)
	if _, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return decodeAll(dst, newNonFiniteDecoder(payload), end)
	}
	return values, err
}

// A decoder is a json.Decoder or a nonFiniteDecoder.
type decoder interface {
	Decode(v any) error
	InputOffset() int64
}

// decodeAll appends values to dst until d has reached the offset end. It cannot wait for
// io.EOF instead, since a value's own UnmarshalJSON may fail with that error.
func decodeAll[T any](dst []T, d decoder, end int) ([]T, error) {
	start := len(dst)
	for {
		var none T
		dst = append(dst, none)
		if err := d.Decode(&dst[len(dst)-1]); err != nil {
			return dst[:start], fmt.Errorf("value %d: %w", len(dst)-start, err)
		}
		if d.InputOffset() >= int64(end) {
			return dst, nil
		}
	}
}

// packer turns values into messages of JSON Lines.
type packer[T any] struct {
	messages [][]byte
	line     bytes.Buffer // the buffer for encode
}

// encode returns v as a line, which is good until the next call.
func (p *packer[T]) encode(v *T) ([]byte, error) {
	p.line.Reset()
	err := json.NewEncoder(&p.line).Encode(v)
	if _, ok := errors.AsType[*json.UnsupportedValueError](err); ok {
		err = encodeNonFinite(&p.line, v)
	}
	return p.line.Bytes(), err
}

// pack adds a line, in pieces if it is above limit, and reports whether it has
// begun a new message.
func (p *packer[T]) pack(line []byte, limit int) (began bool) {
	last := len(p.messages) - 1
	if last >= 0 && len(p.messages[last])+len(line) <= min(limit, packTarget) {
		p.messages[last] = append(p.messages[last], line...)
		return false
	}
	p.messages = slices.AppendSeq(p.messages, slices.Chunk(bytes.Clone(line), limit))
	return true
}
