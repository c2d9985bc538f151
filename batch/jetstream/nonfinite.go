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

func encodeNonFinite(w io.Writer, v any) error {
	return json.MarshalEncode(jsontext.NewEncoder(w, nonFinite), v)
}

type nonFiniteDecoder struct{ *jsontext.Decoder }

func newNonFiniteDecoder(payload []byte) nonFiniteDecoder {
	return nonFiniteDecoder{jsontext.NewDecoder(bytes.NewReader(payload), nonFinite)}
}

func (d nonFiniteDecoder) Decode(v any) error { return json.UnmarshalDecode(d.Decoder, v) }

// writeNonFinite and readNonFinite get a pointer to each value. With
// ErrUnsupported they leave it to the usual rules.
func writeNonFinite(encoder *jsontext.Encoder, pointer any) error {
	switch pointer.(type) {
	case json.Marshaler, encoding.TextMarshaler:
		return errors.ErrUnsupported
	}
	v := reflect.ValueOf(pointer).Elem()
	if !v.CanFloat() || !math.IsNaN(v.Float()) && !math.IsInf(v.Float(), 0) {
		return errors.ErrUnsupported
	}
	return encoder.WriteToken(jsontext.String(strconv.FormatFloat(v.Float(), 'g', -1, 64)))
}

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
