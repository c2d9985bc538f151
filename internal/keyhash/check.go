package keyhash

import (
	"fmt"
	"reflect"
)

// Check refuses a key that could never be found again: one that holds a NaN,
// or an interface whose value cannot be compared.
func (h *Hasher[K]) Check(key K) error {
	if h.irregular {
		return check(key)
	}
	return nil
}

// Regular reports whether Check passes every key of the type.
func (h *Hasher[K]) Regular() bool { return !h.irregular }

// CheckAll returns the index and error of the first key that Check refuses,
// or len(keys) and nil.
func (h *Hasher[K]) CheckAll(keys []K) (int, error) {
	if h.irregular {
		for i, key := range keys {
			if err := check(key); err != nil {
				return i, err
			}
		}
	}
	return len(keys), nil
}

func check[K comparable](key K) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("key %v cannot be compared: %v", key, cause)
		}
	}()
	if same := key; same != key {
		return fmt.Errorf("key %v is not equal to itself", key)
	}
	return nil
}

// irregular reports whether a value of t can be unequal to itself, or panic when compared.
func irregular(t reflect.Type) bool {
	switch t.Kind() {
	case reflect.Float32, reflect.Float64, reflect.Complex64, reflect.Complex128, reflect.Interface:
		return true
	case reflect.Array:
		return irregular(t.Elem())
	case reflect.Struct:
		for field := range t.Fields() {
			if irregular(field.Type) {
				return true
			}
		}
	}
	return false
}
