// Package batch runs keyed windows as a pipeline that any goroutine sends to.
//
// Keys are spread over shards. A shard is one goroutine that alone owns the
// windows of its keys: single events reach it through a lock-free queue, and
// batches in pooled buffers over a channel. Results go to a sink, whose pace
// pushes back on senders. Nothing is lost in silence: see [Stats].
package batch

// The package has two layers, because Go compiles every method of a generic type
// again in each package that uses the type.
//
// The typed front is [Pipeline], [Feed] and the few types that touch a key, a
// value or a result. Everything else is plain Go around the type core, and is
// compiled once. The core holds keys and values as [raw.Slice], and calls the
// front through three interfaces, once a batch and never once an event:
//
//	queue         a shard's single events     queue.go
//	columnOps     columns of keys and values  columns.go
//	resultBuffer  results and the sink        results.go
//
// To follow an event, read send.go, shard.go, intake.go and delivery.go. The
// events of SendBatch go by send_batch.go, segment.go and mailbox.go.
