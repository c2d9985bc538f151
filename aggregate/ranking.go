package aggregate

// ranking keeps the entries of a Multiset in a binary heap, by their indexes, so that
// its first few can be had without looking at the rest.
type ranking struct {
	before func(i, j uint32) bool // whether entry i ranks before entry j
	heap   []uint32               // entries; none ranks before its parent
	places []uint32               // for each entry, its place in heap
	top    []uint32               // scratch, for first
}

func newRanking(entries int, before func(i, j uint32) bool) *ranking {
	r := &ranking{before: before}
	for range entries {
		r.added()
	}
	return r
}

// added takes in an entry that has been appended.
func (r *ranking) added() {
	r.places = append(r.places, 0)
	r.push(uint32(len(r.places) - 1))
}

// changed moves an entry whose count has changed.
func (r *ranking) changed(entry uint32) { r.settle(int(r.places[entry])) }

// removing takes out an entry, which the last entry is about to replace.
func (r *ranking) removing(entry uint32) {
	r.take(int(r.places[entry]))
	last := uint32(len(r.places) - 1)
	if entry != last {
		r.put(int(r.places[last]), entry)
	}
	r.places = r.places[:last]
}

// first returns the first n entries in order. They are good until the next call.
func (r *ranking) first(n int) []uint32 {
	r.top = r.top[:0]
	for range n {
		r.top = append(r.top, r.heap[0])
		r.take(0)
	}
	for _, entry := range r.top {
		r.push(entry)
	}
	return r.top
}

func (r *ranking) put(place int, entry uint32) {
	r.heap[place] = entry
	r.places[entry] = uint32(place)
}

func (r *ranking) push(entry uint32) {
	r.heap = append(r.heap, entry)
	r.settle(len(r.heap) - 1)
}

// take removes the entry at a place from the heap.
func (r *ranking) take(place int) {
	last := len(r.heap) - 1
	r.heap[place] = r.heap[last]
	r.heap = r.heap[:last]
	if place < last {
		r.settle(place)
	}
}

// settle moves the entry at a place up or down the heap, to where it belongs.
func (r *ranking) settle(place int) {
	entry := r.heap[place]
	for place > 0 && r.before(entry, r.heap[(place-1)/2]) {
		r.put(place, r.heap[(place-1)/2])
		place = (place - 1) / 2
	}
	for child := 2*place + 1; child < len(r.heap); child = 2*place + 1 {
		if child+1 < len(r.heap) && r.before(r.heap[child+1], r.heap[child]) {
			child++
		}
		if !r.before(r.heap[child], entry) {
			break
		}
		r.put(place, r.heap[child])
		place = child
	}
	r.put(place, entry)
}
