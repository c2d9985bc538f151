package aggregate

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math"
	"math/bits"
	"slices"
)

// HyperLogLog is the accumulator of [ApproxDistinct]. It takes 8 bytes a value
// for up to 128 different values, and then 4 KiB more. The zero HyperLogLog is empty.
type HyperLogLog struct {
	// At most one of these is not empty. Hashes are kept in few, which counts them
	// exactly, until it overflows; from then on only the registers are used.
	few       []uint64 // the distinct hashes, ascending; at most fewHashes of them
	registers []byte   // each from 0 to maxRegister
}

const (
	fewHashes    = 128
	registerBits = 12
	registers    = 1 << registerBits
	maxRegister  = 64 - registerBits // also the number of bits in the rest of a hash
)

// reset empties h and keeps its memory.
func (h *HyperLogLog) reset() {
	h.few = h.few[:0]
	h.registers = h.registers[:0]
}

// add counts a hash. Its top bits choose a register. Its rank is the position, from 1,
// of the first 1 in the remaining bits, and a register keeps the highest rank it has seen.
func (h *HyperLogLog) add(hash uint64) {
	if len(h.registers) == 0 {
		h.addFew(hash)
		return
	}
	r := &h.registers[hash>>maxRegister]
	rank := bits.LeadingZeros64((hash|1)<<registerBits) + 1 // the low 1 caps it at maxRegister
	*r = max(*r, byte(rank))
}

// addFew inserts a hash in h.few, or switches to registers if that is full.
func (h *HyperLogLog) addFew(hash uint64) {
	i, found := slices.BinarySearch(h.few, hash)
	if found {
		return
	}
	if len(h.few) < fewHashes {
		h.few = append(h.few, 0)
		copy(h.few[i+1:], h.few[i:])
		h.few[i] = hash
	} else {
		h.useRegisters(new([registers]byte)[:])
		h.add(hash)
	}
}

// useRegisters switches h to registers. They start as a copy of initial, and then
// take in the hashes kept so far.
func (h *HyperLogLog) useRegisters(initial []byte) {
	h.registers = append(h.registers, initial...)
	for _, hash := range h.few {
		h.add(hash)
	}
	h.few = h.few[:0]
}

// merge makes h count the union of its values and those of later.
func (h *HyperLogLog) merge(later *HyperLogLog) {
	switch {
	case len(h.few)+len(h.registers) == 0:
		h.few = append(h.few, later.few...)
		h.registers = append(h.registers, later.registers...)
	case len(later.registers) == 0:
		for _, hash := range later.few {
			h.add(hash)
		}
	case len(h.registers) == 0:
		h.useRegisters(later.registers)
	default:
		raise((*[registers]byte)(h.registers), (*[registers]byte)(later.registers))
	}
}

// raise sets each register of to to the greater of itself and that of from. It does
// eight at a time in one word, which works because no register uses its top bit.
func raise(to, from *[registers]byte) {
	const tops = 0x8080808080808080
	for i := 0; i <= registers-8; i += 8 {
		a := binary.LittleEndian.Uint64(to[i:])
		b := binary.LittleEndian.Uint64(from[i:])
		// In each byte where a ≥ b, the top bit survives and the low bits are a−b.
		excess := (a | tops) - b
		ahead := excess & tops
		keep := ahead - (ahead >> 7) // 0x7f in those bytes, and 0 in the others
		binary.LittleEndian.PutUint64(to[i:], b+(excess&keep))
	}
}

// estimate returns the number of distinct hashes: exactly while they are few, and then
// by Ertl's improved estimator, which needs no table of corrections.
// Its term for full registers is left out: filling one takes about 2⁶³ values.
func (h *HyperLogLog) estimate() int64 {
	if len(h.registers) == 0 {
		return int64(len(h.few))
	}
	const one = 1 << (maxRegister - 1) // in fixed point, so that the sum fits
	var sum uint64                     // of 2 to the power of minus each register
	for r := h.registers; len(r) >= 4; r = r[4:] {
		sum += one>>(r[0]&63) + one>>(r[1]&63) + one>>(r[2]&63) + one>>(r[3]&63)
	}
	unused := bytes.Count(h.registers, []byte{0})
	// Registers that are still zero are taken out of the sum, and enter through sigma.
	z := float64(sum-uint64(unused)*one)/one + registers*sigma(float64(unused)/registers)
	return int64(min(math.Round(registers*registers/(2*math.Ln2)/z), 1<<62))
}

// sigma returns x + Σ x^(2^k)·2^(k−1) over k ≥ 1. It adds terms until they no longer
// change the sum.
func sigma(x float64) float64 {
	sum := x
	for weight := 1.0; ; weight *= 2 {
		x *= x
		if sum+x*weight == sum {
			return sum
		}
		sum += x * weight
	}
}

// The first byte of a stored HyperLogLog.
const (
	storedHashes    = 1
	storedRegisters = 2
)

// MarshalBinary returns the byte 1 and up to 128 ascending hashes of 8 bytes,
// little-endian, or else the byte 2 and 4096 registers of one byte, from 0 to 52.
func (h *HyperLogLog) MarshalBinary() ([]byte, error) {
	if len(h.registers) > 0 {
		return append([]byte{storedRegisters}, h.registers...), nil
	}
	return binary.Append([]byte{storedHashes}, binary.LittleEndian, h.few)
}

var errHyperLogLog = errors.New("aggregate: the data is not a HyperLogLog")

// UnmarshalBinary sets h to what MarshalBinary wrote. On an error h is empty.
func (h *HyperLogLog) UnmarshalBinary(data []byte) error {
	h.reset()
	size := len(data) - 1 // −1 for no data, which is refused before data[0] is read
	switch {
	case size == registers && data[0] == storedRegisters && slices.Max(data[1:]) <= maxRegister:
		h.useRegisters(data[1:])
		return nil
	case size%8 != 0 || size > 8*fewHashes || data[0] != storedHashes:
		return errHyperLogLog
	}
	for stored := range slices.Chunk(data[1:], 8) {
		hash := binary.LittleEndian.Uint64(stored)
		if len(h.few) > 0 && hash <= h.few[len(h.few)-1] {
			h.reset()
			return errHyperLogLog
		}
		h.few = append(h.few, hash)
	}
	return nil
}
