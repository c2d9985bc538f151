package jetstream

import (
	"bytes"
	"encoding"
	"errors"
	"io"
	"math"
	"reflect"
	"strconv"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	jsonv1 "github.com/go-json-experiment/json/v1"
)

// nonFinite follows the rules of encoding/json, but has strings for the floats
// that JSON lacks. It looks at every value by reflection, so it serves only where
// encoding/json has failed.
var nonFinite = json.JoinOptions(jsonv1.DefaultOptionsV1(),
	json.WithMarshalers(json.MarshalToFunc(writeNonFinite)),
	json.WithUnmarshalers(json.UnmarshalFromFunc(readNonFinite)))

// encodeNonFinite writes v as one line of JSON, with strings for NaN and the infinities.
func encodeNonFinite(w io.Writer, v any) error {
	return json.MarshalEncode(jsontext.NewEncoder(w, nonFinite), v)
}

// nonFiniteDecoder is a decoder that takes a string for a float.
type nonFiniteDecoder struct{ *jsontext.Decoder }

func newNonFiniteDecoder(payload []byte) nonFiniteDecoder {
	return nonFiniteDecoder{jsontext.NewDecoder(bytes.NewReader(payload), nonFinite)}
}

func (d nonFiniteDecoder) Decode(v any) error { return json.UnmarshalDecode(d.Decoder, v) }

// writeNonFinite is called with a pointer to each value. It writes a float that JSON
// lacks as a string, and leaves all else to the usual rules by returning ErrUnsupported.
func writeNonFinite(encoder *jsontext.Encoder, pointer any) error {
	switch pointer.(type) {
	case json.Marshaler, encoding.TextMarshaler:
		return errors.ErrUnsupported
	}
	v := reflect.ValueOf(pointer).Elem()
	if !v.CanFloat() || isFinite(v.Float()) {
		return errors.ErrUnsupported
	}
	return encoder.WriteToken(jsontext.String(strconv.FormatFloat(v.Float(), 'g', -1, 64)))
}

func isFinite(f float64) bool { return !math.IsNaN(f) && !math.IsInf(f, 0) }

// readNonFinite is the reverse of writeNonFinite. It reads any float that is a string.
func readNonFinite(decoder *jsontext.Decoder, pointer any) error {
	switch pointer.(type) {
	case json.Unmarshaler, encoding.TextUnmarshaler:
		return errors.ErrUnsupported
	}
	v := reflect.ValueOf(pointer).Elem()
	if !v.CanFloat() || decoder.PeekKind() != '"' {
		return errors.ErrUnsupported
	}
	token, err := decoder.ReadToken()
	if err != nil {
		return err
	}
	f, err := strconv.ParseFloat(token.String(), v.Type().Bits())
	v.SetFloat(f)
	return err
}
