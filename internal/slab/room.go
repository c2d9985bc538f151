package slab

// LittleRoom is room for so few values that giving it back does not pay.
const LittleRoom = 4096

// Room is about how many values some heap objects hold, and how many they have room for.
// Their owner keeps both up to date.
type Room struct {
	Values, Capacity int64

	valuesBefore int64 // at the last review
}

// Review reports whether the objects have far more room than they will need if they
// go on filling at the same pace for so many intervals.
func (r *Room) Review(intervals int) (isExcessive bool) {
	growth := max(0, r.Values-r.valuesBefore)
	need := r.Values + growth*int64(intervals)
	r.valuesBefore = r.Values
	return r.Capacity > 8*need+LittleRoom
}
