package cli

import (
	"log/slog"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/kernelnet/kernelnet"
	"github.com/kernelnet/kernelnet/cmd/knet/internal/server"
)

// requestOfServer is "request MODEL PATH [BODY]": it prints what the server of that file,
// which is named m, replies to a GET or to the POST of a body.
func requestOfServer(ts *testscript.TestScript, _ bool, args []string) {
	s, err := server.New([]server.File{{Name: "m", Path: ts.MkAbs(args[0])}}, server.Config{
		Limits: server.Limits{MaxBody: 1 << 20, MaxBatch: 10, MaxRequests: 1, Timeout: time.Minute},
		Load:   kernelnet.Load, Flag: flagOf, Log: slog.New(slog.DiscardHandler),
	})
	ts.Check(err)
	w, r := httptest.NewRecorder(), httptest.NewRequest(http.MethodGet, args[1], nil)
	if len(args) > 2 {
		r = httptest.NewRequest(http.MethodPost, args[1], strings.NewReader(args[2]))
	}
	s.ServeHTTP(w, r)
	_, err = w.Body.WriteTo(ts.Stdout())
	ts.Check(err)
}

func TestServeListensOnLoopback(t *testing.T) {
	if address := new(app).serveCommand().Flag("listen").DefValue; !strings.HasPrefix(address, "127.0.0.1:") {
		t.Errorf("the default address is %s", address)
	}
}

func TestNamesOfModels(t *testing.T) {
	got, err := modelFiles([]string{"dir/a.b.knet", "c=dir/year=2025/a.knet", "dir/year=2025/d"})
	want := []server.File{
		{Name: "a.b", Path: "dir/a.b.knet"}, {Name: "c", Path: "dir/year=2025/a.knet"}, {Name: "d", Path: "dir/year=2025/d"},
	}
	if err != nil || !slices.Equal(got, want) {
		t.Errorf("got %v, %v", got, err)
	}
}
