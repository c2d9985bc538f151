package aggregate

// Bar is the result of [Bars].
type Bar struct {
	Open, High, Low, Close float64
	Volume                 float64
	VWAP                   float64 // the mean price, weighted by volume; NaN if there is no volume
	Trades                 int64
}

// Bars summarises trades as a [Bar]. The trade function extracts a value's time, such
// as a window.Time, and its price and volume. Open and Close are the prices of the
// earliest and the latest trade by that time, and among equal times by arrival.
func Bars[T any, Time ~int64](trade func(T) (at Time, price, volume float64)) Mergeable[T, Trading, Bar] {
	if trade == nil {
		return refuse[T, Trading, Bar]("aggregate.Bars: the function is nil")
	}
	return &bars[T, Time]{"bars", trade}
}

// Trading is the accumulator of [Bars].
type Trading struct {
	Trades                 int64
	OpenAt, CloseAt        int64 // the times of the trades that set Open and Close
	Open, High, Low, Close float64
	Volume, Turnover       float64 // the sums of volume, and of price times volume
}

// bars is the aggregator that Bars returns.
type bars[T any, Time ~int64] struct {
	named
	trade func(T) (Time, float64, float64)
}

func (*bars[T, Time]) Init(acc *Trading) { *acc = Trading{} }

func (b *bars[T, Time]) Add(acc *Trading, values []T) {
	for i := range values {
		at, price, volume := b.trade(values[i])
		acc.mergePrices(int64(at), int64(at), price, price, price, price)
		acc.Trades++
		acc.Volume += volume
		acc.Turnover += price * volume
	}
}

func (*bars[T, Time]) Merge(acc, later *Trading) {
	if later.Trades > 0 {
		acc.mergePrices(later.OpenAt, later.CloseAt, later.Open, later.High, later.Low, later.Close)
		acc.Trades += later.Trades
		acc.Volume += later.Volume
		acc.Turnover += later.Turnover
	}
}

// mergePrices takes in the prices of trades that arrived later. It must be called
// before they are counted in t.Trades.
func (t *Trading) mergePrices(openAt, closeAt int64, opening, high, low, closing float64) {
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
	// A new extreme is rare, and the max of floats takes several instructions. The
	// test is negated so that a NaN passes it.
	if !(high < t.High && low > t.Low) {
		t.High = max(t.High, high)
		t.Low = min(t.Low, low)
	}
}

func (*bars[T, Time]) Result(acc *Trading) Bar {
	return Bar{
		Open: acc.Open, High: acc.High, Low: acc.Low, Close: acc.Close,
		Volume: acc.Volume,
		VWAP:   acc.Turnover / acc.Volume,
		Trades: acc.Trades,
	}
}
