package jetstream

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
)

// packTarget is the size at which a message is full. Larger ones gain little,
// and hold up a connection's other traffic.
const packTarget = 256 << 10

// Decode appends the values of a message to dst. A payload is JSON values, one
// after another: one event on its own, or many as JSON Lines. On an error it
// appends none.
func Decode[T any](dst []T, payload []byte) ([]T, error) {
	decoder, start := json.NewDecoder(bytes.NewReader(payload)), len(dst)
	for {
		var none T
		dst = append(dst, none)
		switch err := decoder.Decode(&dst[len(dst)-1]); {
		case errors.Is(err, io.EOF) && len(dst) > start+1:
			return dst[:len(dst)-1], nil
		case err != nil:
			return dst[:start], fmt.Errorf("value %d: %w", len(dst)-start, err)
		}
	}
}

// packer turns values into messages of JSON Lines.
type packer[T any] struct {
	messages [][]byte
	line     bytes.Buffer
}

// add reports whether v has begun a new message.
func (p *packer[T]) add(v *T, limit int) (began bool, err error) {
	p.line.Reset()
	if err := json.NewEncoder(&p.line).Encode(v); err != nil {
		return false, err
	}
	if p.line.Len() > limit {
		return false, fmt.Errorf("a value of %d bytes is above the server's limit of %d", p.line.Len(), limit)
	}
	last := len(p.messages) - 1
	if began = last < 0 || len(p.messages[last])+p.line.Len() > min(limit, packTarget); began {
		p.messages, last = append(p.messages, nil), last+1
	}
	p.messages[last] = append(p.messages[last], p.line.Bytes()...)
	return began, nil
}
