package aggregate

import "github.com/sash/sash/internal/fold"

// Both is the result of [Pair], and its accumulator.
type Both[A, B any] struct {
	First  A
	Second B
}

// Pair computes two aggregates of the same values. Pairs nest, for more. It has
// Merge if both do.
func Pair[In, AccA, OutA, AccB, OutB any](first Aggregator[In, AccA, OutA], second Aggregator[In, AccB, OutB]) Aggregator[In, Both[AccA, AccB], Both[OutA, OutB]] {
	if err := fold.Check[In, AccA, OutA](first); err != nil {
		return refuse[In, Both[AccA, AccB], Both[OutA, OutB]]("aggregate.Pair: first: %w", err)
	}
	if err := fold.Check[In, AccB, OutB](second); err != nil {
		return refuse[In, Both[AccA, AccB], Both[OutA, OutB]]("aggregate.Pair: second: %w", err)
	}
	p := pair[In, AccA, OutA, AccB, OutB]{first: first, second: second}
	p.a, p.b = fold.Shared[In, AccA, OutA](first), fold.Shared[In, AccB, OutB](second)
	return p.withMerge()
}

type pair[In, AccA, OutA, AccB, OutB any] struct {
	first  Aggregator[In, AccA, OutA]
	second Aggregator[In, AccB, OutB]
	a      *fold.Ops[In, AccA, OutA]
	b      *fold.Ops[In, AccB, OutB]
	halves *Both[[stagedValues]*AccA, [stagedValues]*AccB] // only a fork has them
}

type mergingPair[In, AccA, OutA, AccB, OutB any] struct {
	pair[In, AccA, OutA, AccB, OutB]
}

func (p *mergingPair[In, AccA, OutA, AccB, OutB]) Merge(acc, later *Both[AccA, AccB]) {
	p.a.Merge(&acc.First, &later.First)
	p.b.Merge(&acc.Second, &later.Second)
}

func (p *pair[In, AccA, OutA, AccB, OutB]) withMerge() Aggregator[In, Both[AccA, AccB], Both[OutA, OutB]] {
	if p.a.Merger == nil || p.b.Merger == nil {
		return p
	}
	return &mergingPair[In, AccA, OutA, AccB, OutB]{*p}
}

func (p *pair[In, AccA, OutA, AccB, OutB]) Fork() fold.Aggregator[In, Both[AccA, AccB], Both[OutA, OutB]] {
	twin := *p
	twin.a, twin.b = fold.New[In, AccA, OutA](p.first), fold.New[In, AccB, OutB](p.second)
	twin.halves = new(Both[[stagedValues]*AccA, [stagedValues]*AccB])
	return twin.withMerge()
}

func (p *pair[In, AccA, OutA, AccB, OutB]) String() string {
	return "pair(" + fold.Name[In, AccA, OutA](p.first) + "," + fold.Name[In, AccB, OutB](p.second) + ")"
}

func (p *pair[In, AccA, OutA, AccB, OutB]) Traits() fold.Traits {
	a, b := p.a.Traits, p.b.Traits
	return fold.Traits{Retracts: a.Retracts && b.Retracts, Unbounded: a.Unbounded || b.Unbounded, Verbatim: a.Verbatim || b.Verbatim}
}

func (p *pair[In, AccA, OutA, AccB, OutB]) Init(acc *Both[AccA, AccB]) {
	p.a.Init(&acc.First)
	p.b.Init(&acc.Second)
}

func (p *pair[In, AccA, OutA, AccB, OutB]) Add(acc *Both[AccA, AccB], values []In) {
	p.a.Add(&acc.First, values)
	p.b.Add(&acc.Second, values)
}

func (p *pair[In, AccA, OutA, AccB, OutB]) Retract(acc *Both[AccA, AccB], values []In) {
	p.a.Retract(&acc.First, values)
	p.b.Retract(&acc.Second, values)
}

func (p *pair[In, AccA, OutA, AccB, OutB]) Result(acc *Both[AccA, AccB]) Both[OutA, OutB] {
	return Both[OutA, OutB]{p.a.Result(&acc.First), p.b.Result(&acc.Second)}
}

func (p *pair[In, AccA, OutA, AccB, OutB]) WriteResult(out *Both[OutA, OutB], acc *Both[AccA, AccB]) {
	p.a.WriteResult(&out.First, &acc.First)
	p.b.WriteResult(&out.Second, &acc.Second)
}

func (p *pair[In, AccA, OutA, AccB, OutB]) Scatter(accs []*Both[AccA, AccB], values []In) {
	if p.halves == nil {
		for i, acc := range accs {
			p.Add(acc, values[i:i+1:i+1])
		}
		return
	}
	for len(accs) > 0 {
		n := min(len(accs), stagedValues)
		firsts, seconds := p.halves.First[:n], p.halves.Second[:n]
		for i, acc := range accs[:n] {
			firsts[i], seconds[i] = &acc.First, &acc.Second
		}
		p.a.Scatter(firsts, values[:n])
		p.b.Scatter(seconds, values[:n])
		accs, values = accs[n:], values[n:]
	}
}
