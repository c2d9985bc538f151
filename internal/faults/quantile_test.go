package faults

var quantileFaults = []fault{
	{"rank is sought from a stale mark", "internal/quantile/table.go", condition, "!t.isNear || !t.walk(rank)", "!t.walk(rank)"},
}
