// Package rolling keeps statistics of the recent past, such as the last ten
// seconds, that any goroutine records to and reads. It starts no goroutine.
//
// # What a read covers
//
// A spec such as 10s/1s makes ten buckets of one second, which start at whole
// seconds since the Unix epoch. A read covers the bucket that holds its time, as
// far as it has filled, and the nine before it: at least 9 s and less than 10 s.
// It reports false if nothing was recorded in them, which is not the same as zero.
//
// # Time
//
// Plain methods read a monotonic clock, which jumps forward after a suspend.
// Those ending in At take the time from the caller, and so skip that cost. The
// newest time recorded moves the window, which never goes back: an older value
// joins its own bucket, or is refused with [ErrExpired] once that has left, and
// a read before the newest bucket is a read at its start.
//
// A time in the future is refused with [ErrFuture], if its bucket starts later
// than the clock plus a tenth of the window: at least 1 s, at most 5 min.
//
// # Concurrency
//
// A record is one call of Add or AddAt. Each takes effect whole, at one instant
// during the call, and none is lost. A read sees every record that returned
// before it began, and no later read sees fewer. It is not a snapshot: of two
// records made while it runs, it may see only the second.
//
// A record usually goes to a stripe, one of several accumulators over which
// goroutines are spread, and waits neither for reads nor for other records. It
// takes the instance's mutex to start a bucket, to reach an older one, and now
// and then to empty a full stripe. Reads take that mutex, and those of [Stats] and
// [Histogram] also wait for records in progress. A [Ratio] of the last N calls
// has no mutex: recording is lock-free and reading wait-free.
//
// The types are made by their constructors or by a [Map], and must not be copied.
package rolling
