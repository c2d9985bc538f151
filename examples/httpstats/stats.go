package main

import (
	"cmp"
	"errors"
	"net/http"
	"time"

	"github.com/sash/sash/window"
	"github.com/sash/sash/window/rolling"
)

// routeStats keeps the recent traffic of each route.
type routeStats struct {
	requests  *rolling.Map[string, rolling.Counter]
	failures  *rolling.Map[string, rolling.Ratio]
	latencies *rolling.Map[string, rolling.Histogram[time.Duration]]
}

func newRouteStats(spec window.Spec) (*routeStats, error) {
	requests, err1 := rolling.NewMap[string, rolling.Counter](spec)
	failures, err2 := rolling.NewMap[string, rolling.Ratio](spec)
	latencies, err3 := rolling.NewMap[string, rolling.Histogram[time.Duration]](spec)
	return &routeStats{requests, failures, latencies}, errors.Join(err1, err2, err3)
}

// measure records each request under the pattern that mux matched. Unlike
// paths, patterns are few whatever clients send.
func (s *routeStats) measure(mux *http.ServeMux) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		start, status := time.Now(), http.StatusInternalServerError // stands if the handler panics
		defer func() {
			route := cmp.Or(r.Pattern, "unmatched")
			s.requests.Get(route).Add(1)
			s.failures.Get(route).Add(status >= http.StatusInternalServerError)
			s.latencies.Get(route).Add(time.Since(start))
		}()
		recorder := &statusRecorder{w, http.StatusOK}
		mux.ServeHTTP(recorder, r)
		status = recorder.status
	})
}

type statusRecorder struct {
	http.ResponseWriter
	status int
}

func (r *statusRecorder) WriteHeader(status int) {
	r.status = status
	r.ResponseWriter.WriteHeader(status)
}

// Unwrap lets an http.ResponseController flush and hijack.
func (r *statusRecorder) Unwrap() http.ResponseWriter { return r.ResponseWriter }

type routeReport struct {
	Requests   int64   `json:"requests"`
	PerSecond  float64 `json:"per_second"`
	ErrorRatio float64 `json:"error_ratio"`
	P99Millis  float64 `json:"p99_ms"`
}

// report leaves out a route that has had no request in the window.
func (s *routeStats) report() map[string]routeReport {
	reports := map[string]routeReport{}
	for route, requests := range s.requests.All() {
		rate, hasRate := requests.Rate()
		outcomes, hasOutcomes := s.failures.Get(route).Outcomes()
		p99, hasP99 := s.latencies.Get(route).Quantile(0.99)
		if hasRate && hasOutcomes && hasP99 {
			reports[route] = routeReport{outcomes.Calls, rate, outcomes.Ratio, p99 / float64(time.Millisecond)}
		}
	}
	return reports
}
