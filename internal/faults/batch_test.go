package faults

var batchFaults = []fault{
	{"shard parks without a last look", "batch/park.go", statement, "if s.hasWork() {\n\t\treturn\n\t}", ""},
	{"shard sleeps through a batch", "batch/park.go", condition, "s.mailbox.posted.Load() != s.received", "false"},
	{"shard sleeps through Close", "batch/park.go", condition, "s.core.life.finishing.Load()", "false"},
	{"alarm rings a tick late", "batch/watermark.go", condition, "t >= w.alarm.load()", "t > w.alarm.load()"},
	{"waiter keeps the offer of room", "batch/backpressure.go", statement, "s.offerRoom()", ""},
	{"batch overtakes single events", "batch/intake.go", statement, "s.takeSingles(msg.after)", ""},
	{"short batch overtakes single events", "batch/mailbox.go", condition, "m.openAfter == s.queue.pushed()", "true"},
	{"short batch takes an earlier pane's stamp", "batch/batch.go", condition, "seg.firstWatermark < paneEnd(windows, b.firstWatermark)", "seg.firstWatermark <= paneEnd(windows, b.firstWatermark)"},
	{"combiner is collected after its window", "batch/intake.go", statement, "s.collectDue(b.watermarks[n-1])", "_ = n"},
	{"Close leaves a combiner", "batch/shard.go", statement, "s.collectAll()", ""},
	{"batch keeps values", "batch/columns.go", statement, "clear(raw.Values[In](values)[:n])", ""},
	{"shard keeps results", "batch/results.go", statement, "clear(t.results)", ""},
	{"waiting feed turns idle", "batch/feed_state.go", condition, "f.waiters.Load() > 0", "false"},
	{"returning feed wakes no shard", "batch/feed_state.go", statement, "c.watermark.allFeedsIdle.Store(true)", ""},
	{"batch leaps over a window's end", "internal/progress/progress.go", condition, "p.Watermark < windows.NextEnd(before.Watermark)", "p.Watermark <= windows.NextEnd(before.Watermark)"},
	{"tolerance ends a tick early", "internal/progress/progress.go", condition, "t > p.now+int64(p.policy.Tolerance)", "t >= p.now+int64(p.policy.Tolerance)"},
	{"clock jumps at any lead", "internal/clock/clock.go", condition, "wall-elapsed > base+jumpAbove", "wall-elapsed > base"},
}
