// Package server answers for models over HTTP: in plain JSON at /predict, and in the
// Open Inference Protocol under /v2, with metrics at /metrics. It only turns requests into records for the root
// package, and its answers into replies. docs/serving.md describes the routes.
package server

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"time"

	"github.com/kernelnet/kernelnet"
	"github.com/kernelnet/kernelnet/fault"
	"github.com/kernelnet/kernelnet/internal/base/cell"
	"github.com/kernelnet/kernelnet/internal/base/memory"
)

// Limits bound what clients can ask for. All but MaxMemory must be positive.
type Limits struct {
	MaxBody     int64         // bytes in a request, before and after decompression
	MaxBatch    int           // records in a request
	MaxRequests int           // predictions in flight
	MaxMemory   int64         // of the models, the bodies and the answers
	Timeout     time.Duration // for each of reading a request, predicting, and writing the reply
}

// Config is what a server needs from the program.
type Config struct {
	Limits
	Load    func(path string) (*kernelnet.Model, error)
	Flag    func(fault.Option) string // words an option that a request cannot set
	Log     *slog.Logger
	Version string
}

// A Server is the HTTP handler of a fixed set of model files.
type Server struct {
	config   Config
	mux      *http.ServeMux
	names    []string // in the order given
	slots    map[string]*slot
	inFlight chan struct{}
	routes   map[string]string // the label of each pattern
	metrics  *metrics

	bodies, answers *pool
}

// New loads the files, whose names must differ.
func New(files []File, config Config) (*Server, error) {
	s := &Server{
		config: config, mux: http.NewServeMux(), routes: map[string]string{},
		slots: map[string]*slot{}, inFlight: make(chan struct{}, config.MaxRequests),
	}
	s.metrics = newMetrics(func() float64 { return float64(len(s.inFlight)) })
	budget := memory.NewBudget(config.MaxMemory, 0)
	for _, file := range files {
		s.names, s.slots[file.Name] = append(s.names, file.Name), &slot{File: file}
		if err := s.load(s.slots[file.Name]); err != nil {
			return nil, err
		}
		size := float64(s.slots[file.Name].current.Load().size)
		if err := budget.Reserve(size, "holding the models", "serve fewer, or raise --max-memory"); err != nil {
			return nil, err
		}
	}
	s.bodies, s.answers = newPool(budget.MaxMemory()/2), newPool(budget.MaxMemory()/2)
	s.post(routePredict, "/predict", s.predict)
	s.post(routePredict, "/predict/{model}", s.predict)
	s.addProtocol()
	s.route(routeMetrics, http.MethodGet, "/metrics", s.metrics.handler())
	s.mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		s.refuseUnread(w, r, statusf(http.StatusNotFound,
			"there is no route %s; POST records to /predict, or GET /v2/models", cell.Quote(r.URL.Path)))
	})
	return s, nil
}

// Serve answers on l until ctx ends, and then finishes the requests in flight.
func (s *Server) Serve(ctx context.Context, l net.Listener) error {
	timeout := s.config.Timeout
	server := &http.Server{
		Handler:           s,
		ReadHeaderTimeout: min(timeout, 10*time.Second),
		ReadTimeout:       timeout,
		WriteTimeout:      timeout,         // which each reply starts afresh
		IdleTimeout:       2 * time.Minute, // longer than proxies keep a connection, so that they close it
		MaxHeaderBytes:    64 << 10,
		ErrorLog:          slog.NewLogLogger(s.config.Log.Handler(), slog.LevelError),
	}
	defer server.Close()
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(l) }()
	s.config.Log.Info("listening", "url", "http://"+l.Addr().String())
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	s.config.Log.Info("finishing the requests in flight")
	const phases = 4 // waiting for memory, reading, predicting and writing
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), phases*timeout+linger)
	defer cancel()
	if err := server.Shutdown(grace); err != nil {
		return fmt.Errorf("some requests did not finish: %w", err)
	}
	return nil
}

// get adds a route whose reply is what describe returns, as JSON.
func (s *Server) get(name, pattern string, describe func(*http.Request) (any, error)) {
	s.route(name, http.MethodGet, pattern, func(w http.ResponseWriter, r *http.Request) {
		if v, err := describe(r); err != nil {
			s.refuse(w, r, err)
		} else {
			s.send(w, r, http.StatusOK, reply{json: v})
		}
	})
}

// post adds a route that predicts from the request's body, within the limits.
func (s *Server) post(name, pattern string, handle func(context.Context, *model, *http.Request, []byte, *claim) (reply, error)) {
	s.route(name, http.MethodPost, pattern, func(w http.ResponseWriter, r *http.Request) {
		select {
		case s.inFlight <- struct{}{}:
			defer func() { <-s.inFlight }()
		default:
			s.refuseUnread(w, r, statusf(http.StatusServiceUnavailable,
				"the server is at its limit of %s in flight; try again, or raise --max-requests",
				cell.Count(s.config.MaxRequests, "request")))
			return
		}
		forBody, forAnswer := claim{pool: s.bodies, patience: s.config.Timeout}, claim{pool: s.answers, patience: s.config.Timeout}
		defer forBody.keep(0)
		defer forAnswer.keep(0)
		body, err := s.readBody(w, r, &forBody)
		if err != nil {
			s.refuseUnread(w, r, err)
			return
		}
		m, err := s.find(r)
		if err != nil {
			s.refuse(w, r, err)
			return
		}
		ctx, cancel := context.WithTimeout(r.Context(), s.config.Timeout)
		defer cancel()
		switch answer, err := handle(ctx, m, r, body, &forAnswer); {
		case errors.Is(err, context.DeadlineExceeded):
			s.refuse(w, r, statusf(http.StatusServiceUnavailable,
				"predicting took over %v; send fewer records at a time, or raise --timeout", s.config.Timeout))
		case errors.Is(err, context.Canceled):
			s.refuse(w, r, statusf(http.StatusRequestTimeout, "the client closed the connection before the reply"))
		case err != nil:
			s.refuse(w, r, err)
		default:
			s.send(w, r, http.StatusOK, answer)
			for _, done := range answer.served {
				s.count(context.WithoutCancel(ctx), w, done) // a client that has its reply may be gone
			}
		}
	})
}

// route adds a pattern for one method, under a name for the metrics. The mux would refuse other methods in plain text.
func (s *Server) route(name, method, pattern string, handle http.HandlerFunc) {
	s.routes[pattern], s.routes[method+" "+pattern] = name, name
	s.mux.HandleFunc(method+" "+pattern, handle)
	s.mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Allow", method)
		s.refuseUnread(w, r, statusf(http.StatusMethodNotAllowed, "this route takes the method %s", method))
	})
}
