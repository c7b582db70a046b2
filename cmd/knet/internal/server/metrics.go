package server

import (
	"cmp"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

// The values of the label route. No label ever holds what a client wrote.
const (
	routePredict  = "predict"
	routeInfer    = "infer"
	routeMetadata = "metadata"
	routeHealth   = "health"
	routeMetrics  = "metrics"
	routeOther    = "other"
)

// latencies are the bounds of the buckets, in seconds: from a lone record to the default timeout, and beyond.
var latencies = []float64{50e-6, 100e-6, 250e-6, 500e-6, 1e-3, 2.5e-3, 5e-3, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60}

// metrics are what /metrics reports. docs/serving.md lists them.
type metrics struct {
	registry                      *prometheus.Registry
	requests, errors, failedLoads *prometheus.CounterVec
	seconds                       *prometheus.HistogramVec
	info, loaded                  *prometheus.GaugeVec
	rows, novel, blank, unseen    *prometheus.CounterVec
	blankByColumn, unseenByColumn *prometheus.CounterVec
}

func newMetrics(inFlight func() float64) *metrics {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	with := promauto.With(registry)
	counter := func(name, help string, labels ...string) *prometheus.CounterVec {
		return with.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, labels)
	}
	gauge := func(name, help string, labels ...string) *prometheus.GaugeVec {
		return with.NewGaugeVec(prometheus.GaugeOpts{Name: name, Help: help}, labels)
	}
	with.NewGaugeFunc(prometheus.GaugeOpts{Name: "knet_requests_in_flight", Help: "Requests for predictions that are under way."}, inFlight)
	return &metrics{
		registry: registry,
		requests: counter("knet_requests_total", "Requests that have had a reply.", "route", "model"),
		errors:   counter("knet_request_errors_total", "Requests that were refused or failed, by HTTP status.", "route", "model", "code"),
		seconds: with.NewHistogramVec(prometheus.HistogramOpts{
			Name: "knet_request_duration_seconds", Help: "Time from the headers of a request to those of its reply.", Buckets: latencies,
		}, []string{"route", "model"}),

		info:        gauge("knet_model_info", "The model that is being served.", "model", "version", "method"),
		loaded:      gauge("knet_model_loaded_timestamp_seconds", "When that version was loaded.", "model"),
		failedLoads: counter("knet_model_reload_failures_total", "Reloads after which the old model stayed.", "model"),

		rows:           counter("knet_rows_total", "Rows that were predicted.", "model"),
		novel:          counter("knet_novel_rows_total", "Rows with a novelty of at most 0.01, estimated from a sample under load.", "model"),
		blank:          counter("knet_blank_rows_total", "Rows with a missing cell.", "model"),
		unseen:         counter("knet_unseen_rows_total", "Rows with a category unseen in training.", "model"),
		blankByColumn:  counter("knet_blank_cells_total", "Missing cells.", "model", "column"),
		unseenByColumn: counter("knet_unseen_cells_total", "Cells with a category unseen in training.", "model", "column"),
	}
}

func (x *metrics) handler() http.HandlerFunc {
	return promhttp.HandlerFor(x.registry, promhttp.HandlerOpts{MaxRequestsInFlight: 8}).ServeHTTP
}

// label makes a name fit for one, since that of a file need not be UTF-8.
func label(name string) string { return strings.ToValidUTF8(name, "\ufffd") }

// announce reports m as served, in the place of old if that is not nil.
func (x *metrics) announce(m, old *model) {
	name := label(m.name)
	if old != nil {
		x.info.DeleteLabelValues(name, old.version, old.method())
		x.retire(old, m)
	}
	x.info.WithLabelValues(name, m.version, m.method()).Set(1)
	x.loaded.WithLabelValues(name).SetToCurrentTime()

	// A counter must be seen at zero, or a rate would miss its first rise.
	x.failedLoads.WithLabelValues(name)
	for _, route := range []string{routePredict, routeInfer} {
		x.requests.WithLabelValues(route, name)
		x.seconds.WithLabelValues(route, name)
		for _, code := range []string{"400", "413", "500", "503"} {
			x.errors.WithLabelValues(route, name, code)
		}
	}
}

// ServeHTTP answers a request, and counts it.
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	reply := &timedWriter{ResponseWriter: w, start: time.Now()}
	s.mux.ServeHTTP(reply, r)
	reply.stop(http.StatusOK)

	route, name := cmp.Or(s.routes[r.Pattern], routeOther), ""
	if route == routePredict || r.PathValue("model") != "" {
		if m := s.named(r.PathValue("model")); m != nil {
			name = label(m.name)
		}
	}
	s.metrics.requests.WithLabelValues(route, name).Inc()
	s.metrics.seconds.WithLabelValues(route, name).Observe(reply.took.Seconds())
	if reply.status >= http.StatusBadRequest {
		s.metrics.errors.WithLabelValues(route, name, strconv.Itoa(reply.status)).Inc()
	}
}

// timedWriter notes the status of a reply, and when it began.
type timedWriter struct {
	http.ResponseWriter
	start  time.Time
	took   time.Duration
	status int
}

func (w *timedWriter) stop(status int) {
	if w.status == 0 {
		w.status, w.took = status, time.Since(w.start)
	}
}

func (w *timedWriter) WriteHeader(status int) {
	w.stop(status)
	w.ResponseWriter.WriteHeader(status)
}

// Unwrap serves [http.ResponseController].
func (w *timedWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }
