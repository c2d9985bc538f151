package faults

var ringFaults = []fault{
	{"queue takes one too many", "ring/queue.go", condition, "position >= q.head.Load()+q.capacity", "position > q.head.Load()+q.capacity"},
	{"queue keeps pointers", "ring/queue.go", statement, "clear(released)", ""},
	{"queue trusts the last lap", "ring/queue.go", condition, "stamps[n].Load() == uint32(head)+uint32(n)+1", "stamps[n].Load() != 0"},
	{"buffer keeps wrapped pointers", "ring/buffer.go", statement, "clear(newer[:max(0, n-len(older))])", ""},
	{"wheel fires a tick late", "ring/wheel.go", condition, "s.earliest > now", "s.earliest >= now"},
	{"wheel takes a slot to be in order", "ring/wheel.go", condition, "s.unordered != 0", "false"},
	{"wheel keeps the blocks that it has read", "ring/wheel_slot.go", statement, "w.pool.put(b.id)", ""},
	{"wheel loses the timer that fills a hole", "ring/wheel_slot.go", condition, "last != hole", "false"},
}
