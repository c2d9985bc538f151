// Package aggregate defines what is computed over a window: the [Aggregator]
// interface, and aggregators for the usual statistics. [Field] applies one to
// part of a value, and [Pair] computes two at once.
//
// An aggregator that is given a bad parameter is refused, with the reason, by
// the constructor of the window or pipeline that it is passed to.
//
// # Sketches
//
// [Quantile] and [ApproxDistinct] keep sketches of their own, since a window
// holds an accumulator for each key and pane, and empties and merges them all
// the time. HdrHistogram needs its range declared, takes no negative value, and
// is full size from the start. DDSketch takes a logarithm for each value, and
// its dense store spans every bucket between the extremes. The HyperLogLog of
// axiomhq allocates as its sparse form is filled and read.
package aggregate
