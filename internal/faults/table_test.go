package faults

// table lists the faults under the package whose tests must catch them.
var table = map[string][]fault{
	"ring": {
		{"queue takes one too many", "ring/queue.go", condition, "position >= q.head.Load()+q.capacity", "position > q.head.Load()+q.capacity"},
		{"queue keeps pointers", "ring/queue.go", statement, "clear(released)", ""},
		{"queue trusts the last lap", "ring/queue.go", condition, "stamps[n].Load() == uint32(head)+uint32(n)+1", "stamps[n].Load() != 0"},
		{"buffer keeps wrapped pointers", "ring/buffer.go", statement, "clear(newer[:max(0, n-len(older))])", ""},
		{"wheel fires a tick late", "ring/wheel.go", condition, "s.earliest > w.now", "s.earliest >= w.now"},
		{"wheel takes a slot to be in order", "ring/wheel.go", condition, "s.mixed != 0", "false"},
		{"wheel keeps stale records", "ring/wheel.go", statement, "w.purgeAll()", ""},
	},
	"internal/keytable": {
		{"probe stops at the home bucket", "internal/keytable/index.go", condition, "!b.overflowed()", "true"},
		{"overflow is never counted down", "internal/keytable/index.go", statement, "b.tags -= oneOverflow", ""},
		{"empty entry matches the zero key", "internal/keytable/batch.go", condition, "found[i].id != 0", "true"},
		{"key shares the caller's string", "internal/keytable/table.go", statement, "t.text.own(&e.Key)", ""},
		{"lasting keys pin their blocks", "internal/keytable/table.go", statement, "t.refreshText()", ""},
	},
	"internal/timeline": {
		{"changed subtree keeps its cache", "internal/timeline/folds.go", condition, "n.cached == subtree", "false"},
	},
	"internal/pane": {
		{"ring heads are not reused", "internal/pane/slider.go", statement, "s.heads.GiveBack(c.Ring)", ""},
	},
	"window": {
		{"window fires a tick late", "window/keyed.go", condition, "k.watermark >= k.due", "k.watermark > k.due"},
		{"ticks round towards the epoch", "window/ticks.go", statement, "tick--", ""},
		{"last open window counts as late", "window/engine_duration.go", condition, "e.pane.last < e.open", "e.pane.last <= e.open"},
		{"late pane leaves caches stale", "internal/timeline/panes.go", condition, "behind", "false"},
		{"touching sessions stay apart", "window/engine_session.go", condition, "before.Value.end >= start", "before.Value.end > start"},
		{"idle key outlives its deadline", "window/engine_count.go", condition, "was <= mark", "was < mark"},
		{"cap admits one more", "window/core.go", condition, "n >= int64(c.options.MaxKeys)", "n > int64(c.options.MaxKeys)"},
		{"outbox keeps results", "window/outbox.go", statement, "clear(o.items)", ""},
		{"Add keeps its value", "window/keyed_add.go", statement, "clear(k.one.value[:])", ""},
		{"dropped pane keeps pointers", "internal/timeline/folds.go", statement, "p.ops.Release(&n.Value)", ""},
		{"tree nodes are not reused", "internal/timeline/forest.go", statement, "n.left, f.free = f.free, id", ""},
		{"new half keeps the old fold", "internal/pane/merger.go", statement, "m.ops.Reset(&folds[filled])", ""},
		{"freed ring keeps pointers", "internal/pane/pool.go", condition, "drop != nil", "false"},
	},
	"batch": {
		{"shard parks without a last look", "batch/park.go", statement, "if s.hasWork() {\n\t\treturn\n\t}", ""},
		{"shard sleeps through a batch", "batch/park.go", condition, "s.posted.Load() != s.taken", "false"},
		{"shard sleeps through Close", "batch/park.go", condition, "s.p.finishing.Load()", "false"},
		{"alarm rings a tick late", "batch/watermark.go", condition, "int64(t) >= p.alarm.Load()", "int64(t) > p.alarm.Load()"},
		{"waiter keeps the offer of room", "batch/send.go", statement, "s.offerRoom()", ""},
		{"batch overtakes single events", "batch/shard.go", statement, "s.takeSingles(c.after)", ""},
		{"parcel keeps values", "batch/parcel.go", statement, "clear(c.values)", ""},
		{"shard keeps results", "batch/delivery.go", statement, "clear(s.results)", ""},
		{"waiting feed turns idle", "batch/feed.go", condition, "f.waiters.Load() > 0", "false"},
		{"returning feed wakes no shard", "batch/feed.go", statement, "p.allIdle.Store(true)", ""},
		{"batch leaps over a window's end", "internal/progress/progress.go", condition, "g.Mark < spec.NextEnd(mark)", "g.Mark <= spec.NextEnd(mark)"},
		{"tolerance ends a tick early", "internal/progress/progress.go", condition, "t > g.now.Add(g.policy.Tolerance)", "t >= g.now.Add(g.policy.Tolerance)"},
		{"clock jumps at any lead", "internal/clock/clock.go", condition, "wall-elapsed > base+jumpAbove", "wall-elapsed > base"},
	},
}
