package main

import (
	"fmt"
	"slices"
)

// The sweep looks for slow corners. Each cell is a row, beside hand-written code
// with the same interface:
//
//	sweep/count/AGGREGATE/SPEC/BATCH
//	sweep/keyed/[FAMILY/]SPEC/KEYS/BATCH
//	sweep/send/TIME/SPEC/KEYS/BATCH
//	sweep/topology/SPEC/KEYS/BATCH
//	sweep/replay/AGGREGATE/SPEC/KEYS/BATCH
//
// A batch of 1 goes through Add or Send.
func sweepRows() []row {
	return slices.Concat(countCells(), keyedCells(), keyedFamilyCells(), sendCells(), sourceCells(), replayCells())
}

// cell returns a row of the sweep. A batch of 64 or more with a built-in
// aggregate is to be no slower than its rival, and the rest within 10 ns.
func cell(id string, batch int, builtIn bool, build func(*match) error) row {
	r := row{id: fmt.Sprintf("sweep/%s/%d", id, batch), optional: true, brief: true, build: build}
	if batch >= 64 && builtIn {
		r.speedup = 1
	} else {
		r.behind = 10
	}
	return r
}

func (m *match) addByHand(sash, rival func() int) {
	m.add(&contestant{name: "sash", step: sash}, &contestant{name: "hand-written", step: rival})
}
