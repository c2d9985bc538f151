package load

import (
	"math/rand/v2"
	"slices"
	"time"
)

// tape is the keys of all events, drawn before the clock starts: event i has
// the key at i modulo its length. So a producer sends slices of it, and what a
// key was sent follows from the number of events alone.
type tape struct {
	keys []int32
	// The places of key k are places[starts[k]:starts[k+1]], in order.
	starts, places []int32
}

func newTape(c Config, random *rand.Rand) *tape {
	length := max(1<<16, 2*c.Keys) // too long for a branch predictor to learn
	var draw func(i int64) int64
	switch c.Distribution {
	case Zipf:
		zipf := rand.NewZipf(random, 1.1, 1, uint64(c.Keys-1))
		draw = func(int64) int64 { return int64(zipf.Uint64()) }
	case Hot:
		length = max(length, 10*min(c.Keys, MaxKeys/5)) // room for each cold key
		draw = func(i int64) int64 {
			if i%10 != 0 || c.Keys == 1 {
				return 0
			}
			return 1 + i/10%(c.Keys-1)
		}
	default:
		draw = func(i int64) int64 { return i % c.Keys }
	}
	t := &tape{keys: make([]int32, length), starts: make([]int32, c.Keys+1), places: make([]int32, length)}
	for i := range length {
		t.keys[i] = int32(draw(i))
		t.starts[t.keys[i]]++
	}
	random.Shuffle(len(t.keys), func(i, j int) { t.keys[i], t.keys[j] = t.keys[j], t.keys[i] })
	for key := range c.Keys {
		t.starts[key+1] += t.starts[key]
	}
	for i := len(t.keys) - 1; i >= 0; i-- {
		t.starts[t.keys[i]]--
		t.places[t.starts[t.keys[i]]] = int32(i)
	}
	return t
}

func (t *tape) length() int64 { return int64(len(t.keys)) }

func (t *tape) placesOf(key int) []int32 { return t.places[t.starts[key]:t.starts[key+1]] }

// count returns how many of the first events have the key.
func (t *tape) count(key int, events int64) int64 {
	places := t.placesOf(key)
	inLastLap, _ := slices.BinarySearch(places, int32(events%t.length()))
	return events/t.length()*int64(len(places)) + int64(inLastLap)
}

// nth returns the number of the key's n-th event, both from 0.
func (t *tape) nth(key int, n int64) int64 {
	places := t.placesOf(key)
	return n/int64(len(places))*t.length() + int64(places[n%int64(len(places))])
}

// unroll returns what each place holds, and repeats the first after the last,
// so that a step's events are one slice wherever they start.
func unroll[T any](t *tape, step int64, at func(key int) T) []T {
	all := make([]T, t.length()+step)
	for i := range all {
		if i < len(t.keys) {
			all[i] = at(int(t.keys[i]))
		} else {
			all[i] = all[i-len(t.keys)]
		}
	}
	return all
}

// drawDelay returns how far behind the clock an event is stamped.
func drawDelay(c Config, random *rand.Rand) time.Duration {
	if random.Float64() >= c.Disorder {
		return 0
	}
	return time.Duration(random.Int64N(int64(c.Lag/2) + 1))
}
