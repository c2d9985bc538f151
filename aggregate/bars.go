package aggregate

// Bar is the result of [Bars].
type Bar struct {
	Open, High, Low, Close float64
	Volume                 float64
	VWAP                   float64 // the mean price, weighted by volume; NaN if there is no volume
	Trades                 int64
}

// Bars summarises trades. Open and Close go by the trades' times, such as a
// window.Time, and among equal times by arrival.
func Bars[T any, Time ~int64](trade func(T) (at Time, price, volume float64)) Mergeable[T, Trading, Bar] {
	if trade == nil {
		return refuse[T, Trading, Bar]("aggregate.Bars: the function is nil")
	}
	return &bars[T, Time]{"bars", trade}
}

// Trading is the accumulator of [Bars].
type Trading struct {
	Trades                 int64
	OpenAt, CloseAt        int64
	Open, High, Low, Close float64
	Volume, Turnover       float64
}

type bars[T any, Time ~int64] struct {
	named
	trade func(T) (Time, float64, float64)
}

func (*bars[T, Time]) Init(acc *Trading) { *acc = Trading{} }

func (b *bars[T, Time]) Add(acc *Trading, values []T) {
	for i := range values {
		at, price, volume := b.trade(values[i])
		acc.cover(int64(at), int64(at), price, price, price, price)
		acc.Trades, acc.Volume, acc.Turnover = acc.Trades+1, acc.Volume+volume, acc.Turnover+price*volume
	}
}

func (*bars[T, Time]) Merge(acc, later *Trading) {
	if later.Trades > 0 {
		acc.cover(later.OpenAt, later.CloseAt, later.Open, later.High, later.Low, later.Close)
		acc.Trades, acc.Volume, acc.Turnover = acc.Trades+later.Trades, acc.Volume+later.Volume, acc.Turnover+later.Turnover
	}
}

// cover takes in the prices of trades that arrived later.
func (t *Trading) cover(openAt, closeAt int64, opening, high, low, closing float64) {
	if t.Trades == 0 {
		*t = Trading{OpenAt: openAt, CloseAt: closeAt, Open: opening, High: high, Low: low, Close: closing}
		return
	}
	if openAt < t.OpenAt {
		t.OpenAt, t.Open = openAt, opening
	}
	if closeAt >= t.CloseAt {
		t.CloseAt, t.Close = closeAt, closing
	}
	if !(high < t.High && low > t.Low) { // seldom, and a float max is several instructions
		t.High, t.Low = max(t.High, high), min(t.Low, low)
	}
}

func (*bars[T, Time]) Result(acc *Trading) Bar {
	return Bar{acc.Open, acc.High, acc.Low, acc.Close, acc.Volume, acc.Turnover / acc.Volume, acc.Trades}
}
