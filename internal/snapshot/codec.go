package snapshot

import (
	"bytes"
	"fmt"
	"math"
	"reflect"
	"unsafe"

	"github.com/fxamacker/cbor/v2"
)

// Codec stores values of a user's type. Numbers, structs of numbers and strings
// are most keys and accumulators, and are written directly, since a snapshot
// stalls its engine. Anything else is CBOR. A Codec belongs to one goroutine.
type Codec[T any] struct {
	// Layout describes T without naming it, so that a renamed type still opens
	// and a changed one is refused.
	Layout string

	text    bool
	numbers []number // if T is nothing else
	scratch bytes.Buffer
}

// NewCodec returns a codec for T, or an error if T would not come back whole.
// The role, such as "accumulator", is for that error.
func NewCodec[T any](role string) (*Codec[T], error) { return newCodec[T](role, false) }

// Prepare sets *codec to a NewCodec unless it is set, and returns its layout.
func Prepare[T any](codec **Codec[T], role string) (_ string, err error) {
	if *codec == nil {
		if *codec, err = NewCodec[T](role); err != nil {
			return "", err
		}
	}
	return (*codec).Layout, nil
}

// NewKeyCodec is NewCodec for a type whose values must come back equal.
func NewKeyCodec[K comparable]() (*Codec[K], error) { return newCodec[K]("key", true) }

func newCodec[T any](role string, isKey bool) (*Codec[T], error) {
	t := reflect.TypeFor[T]()
	layout, err := describe(t, isKey)
	if err != nil {
		return nil, fmt.Errorf("%s %v cannot be stored: %w; export its fields, tag scratch ones `cbor:\"-\"`, or give it MarshalBinary and UnmarshalBinary methods", role, t, err)
	}
	c := &Codec[T]{Layout: layout, text: t.Kind() == reflect.String && !encodesItself(t)}
	c.numbers, _ = appendNumbers(nil, t, 0)
	return c, nil
}

// Write appends *v, in at least one byte.
func (c *Codec[T]) Write(w *Writer, v *T) {
	switch {
	case c.numbers != nil:
		for _, n := range c.numbers {
			w.Fixed(n.load(unsafe.Pointer(v)))
		}
	case c.text:
		w.Text(*(*string)(unsafe.Pointer(v)))
	default:
		c.scratch.Reset()
		w.Fail(encoder.MarshalToBuffer(v, &c.scratch))
		w.Bytes(c.scratch.Bytes())
	}
}

// Read sets *v in place. Its scratch fields stay as they are.
func (c *Codec[T]) Read(r *Reader, v *T) {
	switch {
	case c.numbers != nil:
		for _, n := range c.numbers {
			bits := r.Fixed()
			if n.store(unsafe.Pointer(v), bits); n.load(unsafe.Pointer(v)) != bits {
				r.Damaged("the number %d does not fit %d bytes", bits, n.size)
			}
		}
	case c.text:
		*(*string)(unsafe.Pointer(v)) = r.Text()
	default:
		clearStored(reflect.ValueOf(v).Elem())
		if err := decoder.Unmarshal(r.Bytes(), v); err != nil {
			r.Damaged("%w", err)
		}
	}
}

// clearStored zeroes what decoding should replace: it passes over a field that
// was omitted as empty, and adds to a map.
func clearStored(v reflect.Value) {
	switch {
	case encodesItself(v.Type()):
	case v.Kind() == reflect.Struct:
		for field, value := range v.Fields() {
			if !isScratch(field) {
				clearStored(value)
			}
		}
	default:
		v.SetZero()
	}
}

var (
	encoder = must(cbor.EncOptions{
		Sort:       cbor.SortBytewiseLexical, // so that equal values have equal bytes
		NaNConvert: cbor.NaNConvertNone,
		InfConvert: cbor.InfConvertNone,
		Time:       cbor.TimeRFC3339Nano,
	}.UserBufferEncMode())
	// The decoder checks that the input is whole before it allocates, so its
	// limits need only admit what was written.
	decoder = must(cbor.DecOptions{
		MaxNestedLevels:  256,
		MaxArrayElements: math.MaxInt32,
		MaxMapPairs:      math.MaxInt32,
		UTF8:             cbor.UTF8DecodeInvalid, // a Go string is any bytes
	}.DecMode())
)

func must[T any](mode T, err error) T {
	if err != nil {
		panic(err)
	}
	return mode
}
