package store

import (
	"context"
	"slices"
	"sync"
)

// Memory is a Store that lasts as long as the process. The zero value is empty
// and ready for use.
type Memory struct {
	mu      sync.Mutex // guards the fields below
	data    []byte
	version Version
}

// Load implements [Store].
func (m *Memory) Load(ctx context.Context) ([]byte, Version, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.data), m.version, ctx.Err()
}

// Save implements [Store].
func (m *Memory) Save(ctx context.Context, data []byte, previous Version) (Version, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if err := checkSave(ctx, m.version, previous); err != nil {
		return 0, err
	}
	if cap(m.data) > 2*len(data) {
		m.data = nil // so that one large checkpoint does not hold its memory for ever
	}
	m.data = append(m.data[:0], data...)
	m.version++
	return m.version, nil
}
