package window

// The engine fills Result and Event by the order of their fields: see newOutboxes there.

// Result is one window of one key. Its Value belongs to whoever receives it.
type Result[K comparable, Out any] struct {
	Key K
	// The window is [Start, End). In a count window these are not times but
	// positions in the key's events, from 0: see [Result.Positions].
	Start, End Time
	Value      Out
	// Partial marks a window that was cut short: it was not yet due, or it
	// began before its pipeline did.
	Partial bool
}

// Positions returns the bounds of a count window: it holds the key's events
// from start up to, but not including, end.
func (r Result[K, Out]) Positions() (start, end int64) { return int64(r.Start), int64(r.End) }

// Event is a stamped value that joined no window, as a hook receives it.
type Event[K comparable, In any] struct {
	Key   K
	Time  Time
	Value In
}
