package server

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/kernelnet/kernelnet"
	"github.com/kernelnet/kernelnet/fault"
)

// The golden models of classes read mass, len and soil; those of numbers, mass and soil.
const tree = `{"mass": 10.2, "len": 505, "soil": "clay"}`

func golden(name string) File {
	return File{name, filepath.Join("../../../../testdata/golden", name+".knet")}
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func newServer(change func(*Config), files ...File) *Server {
	config := Config{
		Limits: Limits{MaxBody: 1 << 20, MaxBatch: 100, MaxRequests: 8, Timeout: time.Minute},
		Load:   kernelnet.Load, Log: slog.New(slog.DiscardHandler),
		Flag: func(o fault.Option) string { return "--" + strings.ToLower(o.Name) },
	}
	if change != nil {
		change(&config)
	}
	return must(New(files, config))
}

// call is a POST, or a GET if the body is "GET". Headers come as names and values.
func call(s *Server, path, body string, headers ...string) *httptest.ResponseRecorder {
	w, r := httptest.NewRecorder(), httptest.NewRequest(http.MethodPost, path, strings.NewReader(body))
	if body == "GET" {
		r = httptest.NewRequest(http.MethodGet, path, nil)
	}
	for i := 0; i < len(headers); i += 2 {
		r.Header.Set(headers[i], headers[i+1])
	}
	s.ServeHTTP(w, r)
	return w
}

func decode[T any](t *testing.T, w *httptest.ResponseRecorder) (v T) {
	t.Helper()
	if err := json.Unmarshal(w.Body.Bytes(), &v); err != nil || w.Code != http.StatusOK {
		t.Fatalf("status %d, %v: %s", w.Code, err, w.Body)
	}
	return v
}

func wantFailure(t *testing.T, w *httptest.ResponseRecorder, status int, want failure) {
	t.Helper()
	var got failure
	err := json.Unmarshal(w.Body.Bytes(), &got)
	if err != nil || w.Code != status || !strings.Contains(got.Error, want.Error) ||
		got.Column != want.Column || got.Record != want.Record {
		t.Errorf("got %d %s want %d %+v", w.Code, w.Body, status, want)
	}
}

func TestRoutes(t *testing.T) {
	s := newServer(nil, golden("svm"), golden("ridge"))
	if p := decode[prediction](t, call(s, "/predict/svm", tree)); p.Prediction != "oak" {
		t.Errorf("svm gave %+v", p)
	}
	wantFailure(t, call(s, "/predict", tree), 400, failure{Error: `one of "svm", "ridge"`})
	wantFailure(t, call(s, "/predict/gp", tree), 404, failure{Error: `no model "gp"`})
	wantFailure(t, call(s, "/v2/models/svm/versions/2/ready", "GET"), 404, failure{Error: "leave the version out"})
	wantFailure(t, call(s, "/", "GET"), 404, failure{Error: "POST records to /predict"})
	wantFailure(t, call(s, "/v2/health/live", "{}"), 405, failure{Error: "GET"})
	w := call(s, "/predict", "GET")
	if wantFailure(t, w, 405, failure{Error: "POST"}); w.Header().Get("Allow") != "POST" {
		t.Errorf("the headers are %v", w.Header())
	}
}

func zipped(text string) string {
	var b bytes.Buffer
	w := gzip.NewWriter(&b)
	must(io.WriteString(w, text))
	w.Close()
	return b.String()
}

func TestLimits(t *testing.T) {
	s := newServer(func(c *Config) { c.MaxBody, c.MaxBatch = 1024, 2 }, golden("svm"))
	full := tree + strings.Repeat(" ", 1024-len(tree))
	decode[prediction](t, call(s, "/predict", full))
	decode[prediction](t, call(s, "/predict", zipped(full), "Content-Encoding", "gzip"))
	decode[[]prediction](t, call(s, "/predict", "["+tree+","+tree+"]"))
	wantFailure(t, call(s, "/predict", full+" "), 413, failure{Error: "--max-body"})
	wantFailure(t, call(s, "/predict", zipped(full+" "), "Content-Encoding", "gzip"), 413, failure{Error: "--max-body"})
	wantFailure(t, call(s, "/predict", tree, "Content-Encoding", "gzip"), 400, failure{Error: "damaged"})
	wantFailure(t, call(s, "/predict", tree, "Content-Encoding", "br"), 415, failure{Error: "use gzip"})
	wantFailure(t, call(s, "/predict", "[{},{},{}]"), 413, failure{Error: "over 2 records"})

	s = newServer(func(c *Config) { c.Timeout = time.Nanosecond }, golden("knet"))
	wantFailure(t, call(s, "/predict?explain", "["+strings.Repeat(tree+",", 99)+tree+"]"), 503, failure{Error: "--timeout"})
}

// listen serves on a free port of the loopback address. Calling stop waits for Serve.
func listen(t *testing.T, s *Server) (address string, stop func() error) {
	l := must(net.Listen("tcp", "127.0.0.1:0"))
	ctx, cancel := context.WithCancel(t.Context())
	done := make(chan error, 1)
	go func() { done <- s.Serve(ctx, l) }()
	stop = sync.OnceValue(func() error {
		cancel()
		return <-done
	})
	t.Cleanup(func() { _ = stop() })
	return l.Addr().String(), stop
}

// client is a connection on which a test sends a request piece by piece.
type client struct {
	net.Conn
	replies *bufio.Reader
}

func dial(t *testing.T, address, start string) client {
	c := must(net.Dial("tcp", address))
	t.Cleanup(func() { c.Close() })
	_ = c.SetDeadline(time.Now().Add(time.Minute))
	must(io.WriteString(c, start))
	return client{c, bufio.NewReader(c)}
}

func head(length int, more string) string {
	return fmt.Sprintf("POST /predict HTTP/1.1\r\nHost: knet\r\nContent-Length: %d\r\n%s\r\n", length, more)
}

func (c client) want(t *testing.T, status int) {
	t.Helper()
	r, err := http.ReadResponse(c.replies, nil)
	if err != nil {
		t.Fatal(err)
	}
	if body := must(io.ReadAll(r.Body)); r.StatusCode != status {
		t.Errorf("got %s %s, want %d", r.Status, body, status)
	}
}

func TestSlowClientsAreDropped(t *testing.T) {
	address, _ := listen(t, newServer(func(c *Config) { c.Timeout = 200 * time.Millisecond }, golden("svm")))
	inHeader, inBody := dial(t, address, "POST /predict HTTP/1.1\r\n"), dial(t, address, head(len(tree), "")+"{")
	inBody.want(t, http.StatusRequestTimeout)
	for _, c := range []client{inHeader, inBody} {
		if _, err := io.ReadAll(c.replies); err != nil {
			t.Errorf("the connection was not closed: %v", err)
		}
	}
}

// pipeListener hands out a pipe, which has no buffer, in place of each connection.
type pipeListener struct {
	net.Listener
	pipe net.Conn
}

func (l pipeListener) Accept() (net.Conn, error) {
	c, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	return l.pipe, c.Close()
}

func TestAClientThatDoesNotReadIsDropped(t *testing.T) {
	s := newServer(func(c *Config) { c.Timeout = 200 * time.Millisecond }, golden("svm"))
	near, far := net.Pipe()
	l := pipeListener{must(net.Listen("tcp", "127.0.0.1:0")), far}
	go func() { _ = s.Serve(t.Context(), l) }()
	dial(t, l.Addr().String(), "")
	_ = near.SetDeadline(time.Now().Add(10 * time.Second))
	must(io.WriteString(near, head(len(tree), "")+tree))
	if _, err := io.WriteString(near, "more"); !errors.Is(err, io.ErrClosedPipe) {
		t.Errorf("the connection was not closed: %v", err)
	}
}

func TestALargeBodyGetsItsReply(t *testing.T) {
	address, _ := listen(t, newServer(nil, golden("svm")))
	const size = 16 << 20 // more than the sockets hold
	unsent := dial(t, address, head(size, ""))
	unsent.want(t, http.StatusRequestEntityTooLarge)
	sent := dial(t, address, head(size, "")+strings.Repeat(" ", size))
	sent.want(t, http.StatusRequestEntityTooLarge)
	chunked := dial(t, address, fmt.Sprintf("POST /predict HTTP/1.1\r\nHost: knet\r\nTransfer-Encoding: chunked\r\n\r\n"+
		"%x\r\n%s\r\n0\r\n\r\n", size, strings.Repeat(" ", size)))
	chunked.want(t, http.StatusRequestEntityTooLarge)
}

func TestBusy(t *testing.T) {
	s := newServer(func(c *Config) { c.MaxRequests = 1 }, golden("svm"))
	address, _ := listen(t, s)
	first := dial(t, address, head(len(tree), "Expect: 100-continue\r\n"))
	first.want(t, http.StatusContinue) // so its handler is running
	wantFailure(t, call(s, "/predict", tree), 503, failure{Error: "--max-requests"})
	decode[any](t, call(s, "/v2/health/live", "GET"))
	must(io.WriteString(first, tree+head(len(tree), "")+tree))
	first.want(t, http.StatusOK)
	first.want(t, http.StatusOK)
}

func TestReload(t *testing.T) {
	file := File{"m", filepath.Join(t.TempDir(), "m.knet")}
	write := func(content []byte) {
		if err := os.WriteFile(file.Path, content, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	plain, probable := must(os.ReadFile(golden("svm").Path)), must(os.ReadFile(golden("svm-probability").Path))
	write(plain)
	var log bytes.Buffer
	s := newServer(func(c *Config) { c.Log = slog.New(slog.NewTextHandler(&log, nil)) }, file)

	var clients sync.WaitGroup
	ctx, stop := context.WithCancel(t.Context())
	for range 2 {
		clients.Go(func() {
			for ctx.Err() == nil {
				if w := call(s, "/predict", tree); w.Code != http.StatusOK {
					t.Errorf("during a reload: %d %s", w.Code, w.Body)
				}
			}
		})
	}
	versionOf := func(name string) string { // in another run of the server
		return decode[modelMetadata](t, call(newServer(nil, golden(name)), "/v2/models/"+name, "GET")).Versions[0]
	}
	first, second := versionOf("svm"), versionOf("svm-probability")
	if first == second {
		t.Errorf("two models have the version %s", first)
	}
	for i, step := range []struct {
		content       []byte
		version       string
		probabilities int
	}{{plain, first, 0}, {probable, second, 3}, {plain[:len(plain)/2], second, 3}, {nil, second, 3}, {plain, first, 0}} {
		write(step.content)
		s.Reload()
		p, d := decode[prediction](t, call(s, "/predict", tree)), decode[modelMetadata](t, call(s, "/v2/models/m", "GET"))
		if len(p.Probabilities) != step.probabilities || d.Versions[0] != step.version {
			t.Errorf("step %d: version %s gave %+v", i, d.Versions, p)
		}
	}
	stop()
	clients.Wait()
	if strings.Count(log.String(), "kept the old model") != 2 {
		t.Errorf("the log is\n%s", &log)
	}
}

func TestTextStaysText(t *testing.T) {
	var log bytes.Buffer
	s := newServer(func(c *Config) { c.Log = slog.New(slog.NewTextHandler(&log, nil)) }, golden("svm"))
	log.Reset()
	for _, w := range []*httptest.ResponseRecorder{
		call(s, "/predict", `{"mass": "<b>\n\u001b[2J%s", "len": 1, "soil": "clay"}`),
		call(s, "/predict", `{"mass": 1, "len": 1, "soil": "<b>\n\u001b[2J%s"}`),
		call(s, "/predict/%3Cb%3E%0A%1B[2J%25s", tree),
	} {
		if body := w.Body.String(); !json.Valid(w.Body.Bytes()) || !strings.Contains(body, "[2J%s") ||
			strings.ContainsAny(body, "<\x1b") || w.Header().Get("Content-Type") != "application/json" {
			t.Errorf("the reply is %v %q", w.Header(), body)
		}
	}
	if text := log.String(); strings.Count(text, "\n") != 2 || strings.Contains(text, "\x1b") {
		t.Errorf("the log is %q", text)
	}
}

func TestTheLogHoldsNoCellAndRepliesQuoteLittle(t *testing.T) {
	var log bytes.Buffer
	s := newServer(func(c *Config) { c.Log = slog.New(slog.NewTextHandler(&log, nil)) }, golden("svm"))
	long, digits := "ann@example.com"+strings.Repeat("x", 1<<18), "31415"+strings.Repeat("9", 1<<18)
	tensor := `{"inputs": [{"name": %q, "datatype": %q, "shape": [1, 3], "data": [%s, 1, "clay"]}]}`
	for _, request := range [][2]string{
		{"/predict", `{"mass": "` + long + `", "len": 1, "soil": "clay"}`},
		{"/predict", `[{"mass": ` + digits + `, "len": 1, "soil": "clay"}]`},
		{"/predict", `{"mass": "` + digits + `", "len": 1, "soil": "clay"}`},
		{"/predict", `{"mass": ["` + long + `"], "len": 1, "soil": "clay"}`},
		{"/predict", `{"mass": 1, "len": 1, "soil": "` + long + `"}`},
		{"/predict?class=" + long[:999], tree},
		{"/predict/" + long[:999], tree},
		{"/v2/models/svm/infer", fmt.Sprintf(tensor, long, "BYTES", "1")},
		{"/v2/models/svm/infer", fmt.Sprintf(tensor, long[:15], "FP8", "1")},
		{"/v2/models/svm/infer", fmt.Sprintf(tensor, "rows", "FP64", digits)},
	} {
		if w := call(s, request[0], request[1]); w.Body.Len() > 500 {
			t.Errorf("%.60s got a reply of %d bytes: %.200s", request[1], w.Body.Len(), w.Body)
		}
	}
	if text := log.String(); strings.Contains(text, "ann@") || strings.Contains(text, "31415") ||
		!strings.Contains(text, "model=svm column=mass record=1") {
		t.Errorf("the log is\n%.3000s", text)
	}
}

func TestBodiesAndAnswersCountAgainstTheMemoryLimit(t *testing.T) {
	s := newServer(func(c *Config) { c.MaxMemory, c.MaxBatch = 1<<20, 10_000 }, golden("svm-probability"))
	padded := func(size int) string { return tree + strings.Repeat(" ", size) }
	decode[prediction](t, call(s, "/predict", padded(400<<10)))
	decode[prediction](t, call(s, "/predict", zipped(padded(200<<10)), "Content-Encoding", "gzip"))
	tooLarge := failure{Error: "--max-memory"}
	wantFailure(t, call(s, "/predict", padded(600<<10)), 413, tooLarge)
	wantFailure(t, call(s, "/predict", zipped(padded(600<<10)), "Content-Encoding", "gzip"), 413, tooLarge)
	wantFailure(t, call(s, "/predict", "["+strings.Repeat(tree+",", 2000)+tree+"]"), 413, tooLarge)

	// A large body waits its turn, and a small one need not.
	other := claim{pool: s.bodies}
	if err := other.take(t.Context(), s.bodies.size); err != nil {
		t.Fatalf("earlier requests still hold memory: %v", err)
	}
	decode[prediction](t, call(s, "/predict", tree))
	s.config.Timeout = time.Millisecond
	wantFailure(t, call(s, "/predict", padded(400<<10)), 503, tooLarge)
	s.config.Timeout = time.Minute
	time.AfterFunc(10*time.Millisecond, func() { other.keep(0) })
	decode[prediction](t, call(s, "/predict", padded(400<<10)))
	if !s.answers.free.TryAcquire(s.answers.size) {
		t.Error("an answer's memory was not given back")
	}
}
