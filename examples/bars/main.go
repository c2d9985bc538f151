// Command bars turns trades, some of them out of order, into one-minute bars for
// each symbol.
package main

import (
	"fmt"
	"log"
	"time"

	"github.com/sash/sash/aggregate"
	"github.com/sash/sash/window"
)

type trade struct {
	symbol      string
	at          window.Time
	price, size float64
}

func main() {
	bars := aggregate.Bars(func(t trade) (window.Time, float64, float64) { return t.at, t.price, t.size })
	w, err := window.NewKeyed(window.TumblingDuration(time.Minute), bars, printBar, window.Options{Watermark: window.Lag(5 * time.Second)})
	if err != nil {
		log.Fatal(err)
	}
	w.OnLate(func(e window.Event[string, trade]) {
		fmt.Printf("%s %s came too late\n", e.Time.Time().Format(time.TimeOnly), e.Key)
	})
	for _, t := range trades() {
		if err := w.Add(t.symbol, t.at, t); err != nil {
			log.Fatal(err)
		}
	}
	w.Close()
}

func printBar(r window.Result[string, aggregate.Bar]) {
	b := r.Value
	fmt.Printf("%s %s open %.2f high %.2f low %.2f close %.2f volume %.0f vwap %.3f",
		r.Start.Time().Format(time.TimeOnly), r.Key, b.Open, b.High, b.Low, b.Close, b.Volume, b.VWAP)
	if r.Partial {
		fmt.Print(" (partial)")
	}
	fmt.Println()
}

// trades are made up, and in order of arrival.
func trades() []trade {
	at := func(second int) window.Time { return window.At(time.Date(2026, 3, 2, 14, 30, second, 0, time.UTC)) }
	return []trade{
		{"OAK", at(5), 10.00, 100},
		{"OAK", at(2), 9.90, 200}, // opens the bar, although it came second
		{"ELM", at(12), 41.50, 30},
		{"OAK", at(31), 10.30, 100},
		{"ELM", at(48), 41.10, 10},
		{"OAK", at(62), 10.20, 300},
		{"OAK", at(59), 10.10, 100}, // within the lag, so it closes the first bar
		{"ELM", at(75), 41.25, 20},
		{"ELM", at(55), 40.00, 50}, // its bar has been printed
		{"OAK", at(110), 10.45, 200},
		{"OAK", at(130), 10.40, 100},
	}
}
