package faults

var batchFaults = []fault{
	{"shard parks without a last look", "batch/park.go", statement, "if s.hasWork() {\n\t\treturn\n\t}", ""},
	{"shard sleeps through a batch", "batch/park.go", condition, "s.posted.Load() != s.taken", "false"},
	{"shard sleeps through Close", "batch/park.go", condition, "s.p.finishing.Load()", "false"},
	{"alarm rings a tick late", "batch/watermark.go", condition, "int64(t) >= p.alarm.Load()", "int64(t) > p.alarm.Load()"},
	{"waiter keeps the offer of room", "batch/send.go", statement, "s.offerRoom()", ""},
	{"batch overtakes single events", "batch/intake.go", statement, "s.takeSingles(c.after)", ""},
	{"short batch overtakes single events", "batch/mailbox.go", condition, "c.after == s.singles.Pushed()", "true"},
	{"short batch takes an earlier pane's stamp", "batch/parcel.go", condition, "from.at < paneEnd(spec, c.at)", "from.at <= paneEnd(spec, c.at)"},
	{"combiner is collected after its window", "batch/intake.go", statement, "s.collectBy(c.marks[n-1])", "_ = n"},
	{"Close leaves a combiner", "batch/shard.go", statement, "s.collectBy(never)", ""},
	{"parcel keeps values", "batch/parcel.go", statement, "clear(c.values)", ""},
	{"shard keeps results", "batch/delivery.go", statement, "clear(s.results)", ""},
	{"waiting feed turns idle", "batch/feed.go", condition, "f.waiters.Load() > 0", "false"},
	{"returning feed wakes no shard", "batch/feed.go", statement, "p.allIdle.Store(true)", ""},
	{"batch leaps over a window's end", "internal/progress/progress.go", condition, "g.Mark < spec.NextEnd(mark)", "g.Mark <= spec.NextEnd(mark)"},
	{"tolerance ends a tick early", "internal/progress/progress.go", condition, "t > g.now.Add(g.policy.Tolerance)", "t >= g.now.Add(g.policy.Tolerance)"},
	{"clock jumps at any lead", "internal/clock/clock.go", condition, "wall-elapsed > base+jumpAbove", "wall-elapsed > base"},
}
