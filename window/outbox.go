package window

// deliverEvery bounds the results that wait while many windows fire at once.
const deliverEvery = 256

// outbox holds what is for the user until the engine is between steps, where
// the user's function may safely call back into it.
type outbox[T any] struct {
	receive func(T)
	items   []T
	next    int // the first item not yet received
	total   uint64
	flat    bool // a T holds no pointer, so items need no clearing
}

// drain hands over the items that are there now. Those that this causes move up, so
// that a long chain of them takes no room.
func (o *outbox[T]) drain() {
	n, left := len(o.items), 0
	for receive := o.receive; o.next < n && receive != nil; receive = o.receive {
		o.next++
		receive(o.items[o.next-1])
	}
	if n < len(o.items) {
		left = copy(o.items, o.items[n:])
	}
	if !o.flat {
		clear(o.items[left:])
	}
	o.items, o.next = o.items[:left], 0
}

// nextResult returns the outbox's next slot. The caller sets its Value and calls
// emit. A result is built in place: copying it would wait for its stores.
func (c *core[K, In, Out]) nextResult() *Result[K, Out] {
	n := len(c.results.items)
	if n == cap(c.results.items) {
		c.results.items = append(c.results.items, Result[K, Out]{})[:n]
	}
	return &c.results.items[:n+1][n]
}

func (c *core[K, In, Out]) emit(r *Result[K, Out], key K, start, end Time, partial bool) {
	r.Key, r.Start, r.End, r.Partial = key, start, end, partial
	c.results.items = c.results.items[:len(c.results.items)+1]
	c.results.total++
	c.waiting++
}

// emitMany adds n results to the outbox, for the caller to set.
func (c *core[K, In, Out]) emitMany(n int) []Result[K, Out] {
	had := len(c.results.items)
	if had+n > cap(c.results.items) {
		c.results.items = append(c.results.items, make([]Result[K, Out], n)...)
	}
	c.results.items = c.results.items[:had+n]
	c.results.total += uint64(n)
	c.waiting += n
	return c.results.items[had:]
}

// turnAway counts events i to j, all of one key, into the late or overCap outbox.
func (c *core[K, In, Out]) turnAway(to *outbox[Event[K, In]], key K, batch *events[In], i, j int) {
	to.total += uint64(j - i)
	for ; i < j && to.receive != nil; i++ {
		event := Event[K, In]{Key: key, Value: batch.values[i]}
		if len(batch.times) > 0 {
			event.Time = batch.time(i)
		}
		to.items = append(to.items, event)
		c.waiting++
	}
}

func (c *core[K, In, Out]) deliverIfFull() {
	if c.waiting >= deliverEvery {
		c.drain()
	}
}

func (c *core[K, In, Out]) deliver() {
	if c.waiting > 0 {
		c.drain()
	}
}

func (c *core[K, In, Out]) drain() {
	if c.delivering {
		return // the call further up the stack goes on, which keeps the order
	}
	c.delivering = true
	defer func() { c.delivering = false }()
	for len(c.results.items)+len(c.late.items)+len(c.overCap.items) > 0 {
		if c.results.drain(); len(c.late.items)+len(c.overCap.items) > 0 {
			c.late.drain()
			c.overCap.drain()
		}
	}
	c.waiting = 0
}
