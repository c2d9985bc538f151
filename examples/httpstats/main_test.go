package main

import (
	"bytes"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sash/sash/window"
)

func TestExpvarShowsEachRoute(t *testing.T) {
	var out bytes.Buffer
	require.NoError(t, run(&out))
	var reports map[string]routeReport
	require.NoError(t, json.Unmarshal(out.Bytes(), &reports))
	items, orders := reports["GET /items/{id}"], reports["GET /orders/{id}"]
	assert.Equal(t, []int64{300, 100}, []int64{items.Requests, orders.Requests})
	assert.Equal(t, []float64{0, 0.1}, []float64{items.ErrorRatio, orders.ErrorRatio})
	assert.Greater(t, orders.P99Millis, 4.9)
}

func TestAPanicIsAFailureAndASilentRouteGoes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		stats, err := newRouteStats(window.SlidingDuration(10*time.Second, time.Second))
		require.NoError(t, err)
		mux := http.NewServeMux()
		mux.HandleFunc("/crash", func(http.ResponseWriter, *http.Request) { panic("broken") })
		serve := func(path string) {
			stats.measure(mux).ServeHTTP(httptest.NewRecorder(), httptest.NewRequest(http.MethodGet, path, nil))
		}
		assert.Panics(t, func() { serve("/crash") })
		serve("/missing")
		time.Sleep(2 * time.Second)
		assert.Equal(t, map[string]routeReport{"/crash": {1, 0.5, 1, 0}, "unmatched": {1, 0.5, 0, 0}}, stats.report())
		time.Sleep(8 * time.Second)
		assert.Empty(t, stats.report())
	})
}
