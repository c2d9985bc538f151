package keytable

// MaxBatch is the most keys that one FindAll takes.
const MaxBatch = 256

// cachedLen is the size up to which a table is taken to fit the nearer caches.
const cachedLen = 1 << 14

// FindAll sets found[i] to the entry of keys[i], or to nil.
//
// Each pass is a short loop in which no branch depends on a load, so the
// processor keeps many cache misses in flight.
func (t *Table[K, V]) FindAll(found []*Entry[K, V], keys []K) {
	found, hashes := found[:len(keys)], t.hashes[:len(keys)]
	t.hasher.HashAll(hashes, keys)
	t.guess(found, hashes)
	if t.len > cachedLen {
		t.warm(found)
	}
	for i, e := range found {
		if e.Key != keys[i] || e.id == 0 {
			found[i] = t.probe(keys[i], hashes[i])
		}
	}
}

// guess picks, for each hash, the likeliest entry of its home bucket.
func (t *Table[K, V]) guess(found []*Entry[K, V], hashes []uint64) {
	index, entries := t.index, t.entries // copies stay in registers across the stores
	found = found[:len(hashes)]
	for i, hash := range hashes {
		buckets, at := index.home(hash)
		found[i] = entries.At(buckets[at].likeliest(hash))
	}
}

func (t *Table[K, V]) warm(found []*Entry[K, V]) {
	var sum uint32
	for _, e := range found {
		sum += e.id
	}
	for _, offset := range t.text.offsets {
		for _, e := range found {
			if s := *stringAt(&e.Key, offset); s != "" {
				sum += uint32(s[0])
			}
		}
	}
	t.touched = sum
}
