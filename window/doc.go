// Package window describes windows and computes them on one goroutine.
//
// A [Spec] says what ends a window, and an aggregator what is computed over it.
// [Count] is the fastest engine: one stream, by count, with no callback.
// [Keyed] takes any Spec and any comparable key, and [Duration] is Keyed
// without keys.
//
// The engines take no lock, start no goroutine and read no clock: the caller
// stamps each event and moves time. For events from many goroutines, or windows
// that fire by the clock, use package batch.
package window
