package replay

import (
	"context"
	"io"
	"sync/atomic"

	"github.com/sash/sash/cmd/loadgen/internal/records"
)

const (
	// chunkRows is how many rows go from stage to stage at once. The first chunk
	// is also what settles the decimal mark and the date order.
	chunkRows = 2048
	// chunksAhead is how far the reader may run ahead.
	chunksAhead = 8
)

// chunk is a run of rows, and the error that came after them, if any.
type chunk struct {
	rows      []records.Row
	delimiter rune
	err       error
}

// source splits the input into rows on a goroutine of its own.
type source struct {
	full chan chunk
	free chan []records.Row
}

// startSource reads until an error or the end of ctx. Nothing waits for its
// goroutine, which a silent pipe can block for good.
func startSource(ctx context.Context, input io.Reader, options records.Options) *source {
	s := &source{full: make(chan chunk, chunksAhead), free: make(chan []records.Row, chunksAhead)}
	for range chunksAhead {
		s.free <- nil
	}
	go func() {
		reader, err := records.Open(input, options)
		if err != nil {
			s.full <- chunk{err: err}
		}
		for err == nil {
			select {
			case <-ctx.Done():
				return
			case rows := <-s.free:
				if rows == nil {
					rows = make([]records.Row, chunkRows)
				}
				var n int
				n, err = reader.Read(rows)
				s.full <- chunk{rows[:n], reader.Delimiter(), err}
			}
		}
	}()
	return s
}

// countingReader lets another goroutine see how far reading has come.
type countingReader struct {
	io.Reader
	bytes *atomic.Int64
}

func (r countingReader) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	r.bytes.Add(int64(n))
	return n, err
}
