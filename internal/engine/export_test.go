package engine

import "reflect"

// Layouts returns the types that an engine takes for window.Result and window.Event.
func (e *Engine) Layouts() (result, event reflect.Type) { return e.results.item.Go, e.late.item.Go }
