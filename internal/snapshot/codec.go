package snapshot

import (
	"fmt"
	"math"
	"reflect"

	"github.com/fxamacker/cbor/v2"

	"github.com/sash/sash/internal/raw"
)

// Codec stores values of a user's type. Numbers, structs of numbers and strings
// are most keys and accumulators, and are written directly, since a snapshot
// stalls its engine. Anything else is CBOR. Any goroutine may use a Codec.
type Codec struct {
	// Layout describes the type without naming it, so that a renamed type still
	// opens and a changed one is refused.
	Layout string

	typ     reflect.Type
	text    bool     // the type is a string
	numbers []number // if the type is nothing else
}

// NewCodec returns a codec for t, or an error if a t would not come back whole.
// The role, such as "accumulator", is for that error.
func NewCodec(t reflect.Type, role string) (*Codec, error) { return newCodec(t, role, false) }

// NewKeyCodec is NewCodec for a type whose values must come back equal.
func NewKeyCodec(t reflect.Type) (*Codec, error) { return newCodec(t, "key", true) }

func newCodec(t reflect.Type, role string, isKey bool) (*Codec, error) {
	layout, err := describe(t, isKey)
	if err != nil {
		const remedy = "export its fields, tag scratch ones `cbor:\"-\"`, " +
			"or give it MarshalBinary and UnmarshalBinary methods"
		return nil, fmt.Errorf("%s %v cannot be stored: %w; %s", role, t, err, remedy)
	}
	c := &Codec{Layout: layout, typ: t, text: t.Kind() == reflect.String && !encodesItself(t)}
	c.numbers, _ = appendNumbers(nil, t, 0)
	return c, nil
}

// Write appends the value at v, in at least one byte.
func (c *Codec) Write(w *Writer, v raw.Pointer) {
	switch {
	case c.numbers != nil:
		for _, n := range c.numbers {
			w.Fixed(n.load(v))
		}
	case c.text:
		w.Text(*(*string)(v))
	default:
		w.encoded.Reset()
		w.Fail(encoder.MarshalToBuffer(reflect.NewAt(c.typ, v).Interface(), &w.encoded))
		w.Bytes(w.encoded.Bytes())
	}
}

// Read sets the value at v in place. Its scratch fields stay as they are.
func (c *Codec) Read(r *Reader, v raw.Pointer) {
	switch {
	case c.numbers != nil:
		for _, n := range c.numbers {
			bits := r.Fixed()
			n.store(v, bits)
			if n.load(v) != bits {
				r.Damaged("the number %d does not fit %d bytes", bits, n.size)
			}
		}
	case c.text:
		*(*string)(v) = r.Text()
	default:
		typed := reflect.NewAt(c.typ, v)
		clearStored(typed.Elem())
		if err := decoder.Unmarshal(r.Bytes(), typed.Interface()); err != nil {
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
