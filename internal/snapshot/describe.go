package snapshot

import (
	"encoding"
	"fmt"
	"math/big"
	"reflect"
	"slices"
	"strings"
	"time"
)

// describe returns the layout of t, or the reason that storing t would lose data.
func describe(t reflect.Type, isKey bool) (string, error) {
	d := describer{isKey: isKey}
	layout := d.layout(t)
	return layout, d.err
}

type describer struct {
	isKey bool           // so a copy must be equal to the original
	path  []reflect.Type // the types being described, outermost first
	err   error
}

func (d *describer) refuse(format string, args ...any) {
	if d.err == nil {
		d.err = fmt.Errorf(format, args...)
	}
}

func (d *describer) layout(t reflect.Type) string {
	switch {
	case d.isKey && t == reflect.TypeFor[time.Time]():
		d.refuse("a time.Time does not come back equal, as a window.Time would")
	case encodesItself(t):
		d.checkPromoted(t)
		return "binary"
	case slices.Contains(d.path, t):
		d.refuse("%v refers to itself", t)
		return ""
	}
	d.path = append(d.path, t)
	defer func() { d.path = d.path[:len(d.path)-1] }()
	switch kind := t.Kind(); {
	case kind <= reflect.Float64 && kind != reflect.Uintptr, kind == reflect.String:
		return kind.String()
	case kind == reflect.Array:
		return fmt.Sprintf("[%d]%s", t.Len(), d.layout(t.Elem()))
	case kind == reflect.Slice:
		return "[]" + d.layout(t.Elem())
	case kind == reflect.Map:
		d.isKey = true
		key := d.layout(t.Key())
		d.isKey = false // no key holds a map
		return "map[" + key + "]" + d.layout(t.Elem())
	case kind == reflect.Pointer && !d.isKey:
		return "*" + d.layout(t.Elem())
	case kind == reflect.Struct:
		return "{" + strings.Join(d.fields(t, map[string]bool{}), ";") + "}"
	}
	d.refuse("a %v does not come back as it was", t)
	return ""
}

// fields describes the stored fields of t. As in encoding/json, those of an
// embedded struct count as its own, and one name can stand only once.
func (d *describer) fields(t reflect.Type, seen map[string]bool) (layouts []string) {
	for field := range t.Fields() {
		tag, ok := field.Tag.Lookup("cbor")
		if !ok {
			tag = field.Tag.Get("json")
		}
		name, _, _ := strings.Cut(tag, ",")
		embedded := field.Anonymous && name == ""
		if name == "" {
			name = field.Name
		}
		switch {
		case isScratch(field) && (!d.isKey || field.Name == "_"):
			continue
		case embedded && field.Type.Kind() == reflect.Struct:
			layouts = append(layouts, d.fields(field.Type, seen)...)
			continue
		case embedded && field.Type.Kind() == reflect.Pointer:
			d.refuse("%v embeds a pointer", t)
		case !field.IsExported():
			d.refuse("field %s of %v is unexported", field.Name, t)
		case tag == "-":
			d.refuse("field %s of %v is left out by its tag", field.Name, t)
		case seen[name]:
			d.refuse("two fields of %v are named %s", t, name)
		}
		seen[name] = true
		layouts = append(layouts, name+" "+d.layout(field.Type))
	}
	return layouts
}

// checkPromoted refuses a struct that embeds a type with a codec beside other
// fields: the methods that it inherits would store the embedded part alone.
func (d *describer) checkPromoted(t reflect.Type) {
	if t.Kind() != reflect.Struct || t.NumField() == 1 {
		return
	}
	for field := range t.Fields() {
		if field.Anonymous && (encodesItself(field.Type) || field.Type.Implements(reflect.TypeFor[binaryCodec]())) {
			const why = "whose MarshalBinary would leave out the other fields, so give that field a name"
			d.refuse("%v embeds %v, %s", t, field.Type, why)
		}
	}
}

type binaryCodec interface {
	encoding.BinaryMarshaler
	encoding.BinaryUnmarshaler
}

func encodesItself(t reflect.Type) bool {
	return reflect.PointerTo(t).Implements(reflect.TypeFor[binaryCodec]()) || t == reflect.TypeFor[big.Int]()
}

func isScratch(field reflect.StructField) bool {
	return field.Name == "_" || field.Tag.Get("cbor") == "-"
}
