// Package sash is the root of a library for stream windows: tumbling and
// sliding, by count and by duration, with sessions and count-or-duration
// batches. It holds no code. Start from the package that fits the caller:
//
//   - [github.com/sash/sash/window]: one goroutine, the caller supplies time.
//   - [github.com/sash/sash/window/rolling]: "the last 10 s", from any goroutine.
//   - [github.com/sash/sash/batch]: a sharded pipeline that any goroutine sends to.
//   - [github.com/sash/sash/batch/stream]: topologies with checkpoints.
//   - [github.com/sash/sash/aggregate]: what is computed over a window.
package sash
