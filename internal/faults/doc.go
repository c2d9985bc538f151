// Package faults tests the tests: it plants plausible faults in the core, one
// at a time, and demands that a test fails for each. Run it with
//
//	go test ./internal/faults -v -timeout 30m -plant
//
// The source tree is not changed. An overlay puts each fault behind a switch,
// so a package is compiled once, and the environment turns one switch on.
package faults
