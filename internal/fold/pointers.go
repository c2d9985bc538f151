package fold

import "reflect"

// PointerFree reports whether T holds no pointer. Such a value may be copied
// freely, and keeps nothing alive if a slot is left uncleared.
func PointerFree[T any]() bool { return pointerFree(reflect.TypeFor[T]()) }

func pointerFree(t reflect.Type) bool {
	switch t.Kind() {
	case reflect.Array:
		return t.Len() == 0 || pointerFree(t.Elem())
	case reflect.Struct:
		for field := range t.Fields() {
			if !pointerFree(field.Type) {
				return false
			}
		}
		return true
	default:
		return t.Kind() <= reflect.Complex128 // the booleans and numbers
	}
}
