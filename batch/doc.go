// Package batch runs keyed windows as a pipeline that any goroutine sends to.
//
// Keys are spread over shards. A shard is one goroutine that alone owns a
// [window.Keyed]: single events reach it through a lock-free queue, and batches
// in pooled buffers over a channel. Results go to a sink, whose pace pushes
// back on senders. Nothing is lost in silence: see [Stats].
package batch
