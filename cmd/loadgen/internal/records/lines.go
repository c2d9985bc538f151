package records

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
)

// lines cuts its input into lines. They are parts of strings that hold many, to
// spare an allocation for each.
type lines struct {
	input  io.Reader
	err    error  // of input
	buffer []byte // the start of a line that has not ended yet
	block  string // whole lines, not yet returned
	number int    // of the last line returned
}

// next returns a line with its end, which only the last may lack.
func (l *lines) next() (string, error) {
	if l.block == "" {
		if err := l.refill(); err != nil {
			return "", err
		}
	}
	end := strings.IndexByte(l.block, '\n') + 1
	if end == 0 {
		end = len(l.block)
	}
	line := l.block[:end]
	l.block = l.block[end:]
	l.number++
	return line, nil
}

func (l *lines) refill() error {
	for l.err == nil {
		held := len(l.buffer)
		if held > MaxRow {
			return errRowTooLong(l.number + 1)
		}
		l.buffer = slices.Grow(l.buffer, bufferSize)
		var n int
		n, l.err = l.input.Read(l.buffer[held : held+bufferSize])
		l.buffer = l.buffer[:held+n]
		if last := bytes.LastIndexByte(l.buffer[held:], '\n'); last >= 0 {
			l.take(held + last + 1)
			return nil
		}
	}
	if len(l.buffer) == 0 || !errors.Is(l.err, io.EOF) {
		return l.err
	}
	l.take(len(l.buffer))
	return nil
}

func (l *lines) take(n int) {
	l.block = string(l.buffer[:n])
	l.buffer = l.buffer[:copy(l.buffer, l.buffer[n:])]
}

func errRowTooLong(line int) error {
	return fmt.Errorf("line %d: the row is longer than the limit of %d MiB", line, MaxRow>>20)
}
