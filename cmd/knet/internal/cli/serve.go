package cli

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/kernelnet/kernelnet/cmd/knet/internal/server"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/memory"
)

func (a *app) serveCommand() *cobra.Command {
	var address string
	limits := server.Limits{MaxBody: 16 << 20, MaxBatch: 10_000, MaxRequests: 256}
	cmd := &cobra.Command{
		Use:     "serve MODEL...",
		GroupID: groupModels,
		Short:   "Predict over HTTP",
		Long: `Answer POST /predict, whose body is a JSON record or a list of them, and the REST routes
of the Open Inference Protocol under /v2. Each model is named after its file, unless it
is given as NAME=FILE, and is at /predict/NAME. The parameters interval, sd, threshold,
novelty and explain ask for more, as in /predict?interval=0.9.
GET /metrics reports requests, latency and the drift of the inputs to Prometheus.

SIGHUP reloads the files, and keeps the old model if a new one is damaged. SIGTERM and
Ctrl-C finish the requests in flight. The log goes to standard error, as JSON under --json.
There is no authentication and no TLS: leave those to a proxy.`,
		Example: `  knet serve iris.knet
  curl localhost:8080/predict -d '{"sepal_length":5,"sepal_width":3,"petal_length":1,"petal_width":0.2}'
  knet serve churn.knet prices=models/2025-06.knet --listen 127.0.0.1:9000`,
		Args: operands("MODEL…"),
		RunE: func(cmd *cobra.Command, args []string) error { return a.serve(cmd.Context(), args, address, limits) },
	}
	flags := cmd.Flags()
	flags.StringVar(&address, "listen", "127.0.0.1:8080", "listen on `HOST:PORT`; port 0 takes a free one")
	flags.Var((*memory.Size)(&limits.MaxBody), "max-body", "largest body of a request")
	flags.Var((*count)(&limits.MaxBatch), "max-batch", "most records in a request")
	flags.Var((*count)(&limits.MaxRequests), "max-requests", "most requests in flight")
	flags.DurationVar(&limits.Timeout, "timeout", 30*time.Second,
		"longest `TIME` for each of reading a request, predicting, and writing the reply")
	return cmd
}

func (a *app) serve(ctx context.Context, operands []string, address string, limits server.Limits) error {
	files, err := modelFiles(operands)
	if err != nil {
		return err
	}
	if limits.Timeout <= 0 || limits.Timeout > 24*time.Hour {
		return check.Optionf("--timeout is %v; give a time above 0 and up to 24h, such as 30s", limits.Timeout)
	}
	if _, port, err := net.SplitHostPort(address); err != nil || port == "" {
		return check.Optionf("--listen is %q; write HOST:PORT, as in 127.0.0.1:8080", address)
	}

	// Main would take each of these signals for an interrupt, and allow only a moment.
	signal.Reset(os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	hangups := make(chan os.Signal, 1)
	signal.Notify(hangups, syscall.SIGHUP)

	a.be = a.be.WithThreads(1) // the requests share the cores
	limits.MaxMemory = a.maxMemory
	log := a.logger()
	s, err := server.New(files, server.Config{Limits: limits, Load: a.loadModel, Flag: flagOf, Log: log, Version: version()})
	if err != nil {
		return err
	}
	collectLessOften()
	go func() {
		for range hangups {
			s.Reload()
		}
	}()

	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // so that a second signal ends the process
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return fmt.Errorf("%w; choose another address with --listen", err)
	}
	if !listener.Addr().(*net.TCPAddr).IP.IsLoopback() {
		log.Warn("other machines can connect, with no authentication and no TLS")
	}
	return s.Serve(ctx, listener)
}

// modelFiles reads operands of the forms FILE and NAME=FILE.
func modelFiles(operands []string) (files []server.File, err error) {
	for _, operand := range operands {
		name, path, named := strings.Cut(operand, "=")
		if _, err := os.Stat(operand); err == nil || !named || strings.ContainsAny(name, `/\`) { // a folder may be year=2025
			name, path = strings.TrimSuffix(filepath.Base(operand), filepath.Ext(operand)), operand
		}
		switch {
		case strings.Trim(name, ".") == "" || path == "":
			return nil, check.Optionf("%q does not name a model; write FILE or NAME=FILE", operand)
		case slices.ContainsFunc(files, func(f server.File) bool { return f.Name == name }):
			return nil, check.Optionf("two models are named %q; give one another name, as NAME=%s", name, path)
		}
		files = append(files, server.File{Name: name, Path: path})
	}
	return files, nil
}

func (a *app) logger() *slog.Logger {
	var options slog.HandlerOptions
	if a.quiet {
		options.Level = slog.LevelWarn
	}
	if a.json {
		return slog.New(slog.NewJSONHandler(a.stderr, &options))
	}
	return slog.New(slog.NewTextHandler(a.stderr, &options))
}
