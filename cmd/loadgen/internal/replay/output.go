package replay

import (
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"os"
)

// mark says how much has been written to an output.
type mark struct {
	Lines int64  `json:"lines"`
	Bytes int64  `json:"bytes"`
	CRC   uint32 `json:"crc32"`
}

// output is a buffered stream of lines that a checkpoint can go back in.
type output struct {
	w       io.Writer
	file    *os.File // if w is ours
	buffer  []byte
	written mark
	summed  bool  // written.CRC is kept up, for checkpoints
	err     error // the first
}

const outputBuffer = 64 << 10

// openOutput opens path to go on from a mark, and changes nothing until rewind.
func openOutput(path string, from mark) (*output, error) {
	flags := os.O_WRONLY | os.O_CREATE
	if from.Bytes > 0 {
		flags = os.O_RDWR
	}
	file, err := os.OpenFile(path, flags, 0o666)
	if err != nil {
		return nil, err
	}
	sum := crc32.NewIEEE()
	if _, err = io.CopyN(sum, file, from.Bytes); errors.Is(err, io.EOF) || err == nil && sum.Sum32() != from.CRC {
		err = fmt.Errorf("%s does not start with the %d lines that the checkpoint has written", path, from.Lines)
	}
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return &output{w: file, file: file, written: from}, nil
}

// rewind drops what follows the mark. A device or a pipe has nothing to drop.
func (o *output) rewind() error {
	if o.file == nil {
		return nil
	}
	info, err := o.file.Stat()
	if err != nil || !info.Mode().IsRegular() || info.Size() == o.written.Bytes {
		return err
	}
	return o.file.Truncate(o.written.Bytes)
}

// endLine takes back the buffer, with one more line appended.
func (o *output) endLine(buffer []byte) {
	o.buffer = buffer
	o.written.Lines++
	if len(buffer) >= outputBuffer {
		_ = o.flush() // kept in o.err
	}
}

func (o *output) flush() error {
	if o.err == nil && len(o.buffer) > 0 {
		_, o.err = o.w.Write(o.buffer)
		o.written.Bytes += int64(len(o.buffer))
		if o.summed {
			o.written.CRC = crc32.Update(o.written.CRC, crc32.IEEETable, o.buffer)
		}
	}
	o.buffer = o.buffer[:0]
	return o.err
}

// sync puts all lines on disk.
func (o *output) sync() error {
	if err := o.flush(); err != nil || o.file == nil {
		return err
	}
	return o.file.Sync()
}

func (o *output) close() error {
	if err := o.flush(); o.file == nil {
		return err
	}
	return errors.Join(o.err, o.file.Close())
}
