//go:build unix

package cli

import (
	"bufio"
	"bytes"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/kernelnet/kernelnet"
)

const goldenModels = "../../../../testdata/golden/"

// served is a running knet serve.
type served struct {
	*exec.Cmd
	log *json.Decoder
	url string
}

func startServer(t *testing.T, models ...string) *served {
	s := &served{Cmd: exec.CommandContext(t.Context(), "knet", append([]string{"serve", "--listen=127.0.0.1:0", "--json"}, models...)...)}
	stderr, _ := s.StderrPipe()
	if err := s.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = s.Wait() }) // the context has killed it
	s.log = json.NewDecoder(stderr)
	s.url = s.await(t, "listening")["url"].(string)
	return s
}

// await reads the log up to a message.
func (s *served) await(t *testing.T, message string) (entry map[string]any) {
	t.Helper()
	for entry["msg"] != message {
		if err := s.log.Decode(&entry); err != nil {
			t.Fatalf("the log ended before %q: %v", message, err)
		}
	}
	return entry
}

func (s *served) post(t *testing.T, path string, body, reply any) {
	t.Helper()
	text, _ := json.Marshal(body)
	r, err := http.Post(s.url+path, "", bytes.NewReader(text))
	if err != nil {
		t.Fatal(err)
	}
	defer r.Body.Close()
	if text, _ = io.ReadAll(r.Body); r.StatusCode != http.StatusOK || json.Unmarshal(text, reply) != nil {
		t.Fatalf("%s: %s %s", path, r.Status, text)
	}
}

// The golden files hold a model of every method, and some rows for each.
func TestServeAgreesWithPredict(t *testing.T) {
	t.Setenv("GORACE", "atexit_sleep_ms=0")
	paths, _ := filepath.Glob(goldenModels + "*.knet")
	s := startServer(t, paths...)
	for _, path := range paths {
		var table struct {
			Names []string
			Rows  [][]string
		}
		text, _ := os.ReadFile(path + ".json")
		m, err := kernelnet.Load(path)
		if err != nil || json.Unmarshal(text, &table) != nil || len(table.Rows) == 0 {
			t.Fatalf("%s or its rows: %v", path, err)
		}
		table.Rows = slices.Repeat(table.Rows, 4) // enough to be predicted as a block
		args, query := []string{"predict", path, "-", "--raw"}, ""
		if d := m.Summary(); d.Probabilities {
			args = append(args, "--proba")
		} else if d.Method == kernelnet.GP {
			args, query = append(args, "--interval=0.8"), "?sd=observation&interval=0.8"
		}
		var input bytes.Buffer
		_ = csv.NewWriter(&input).WriteAll(append([][]string{table.Names}, table.Rows...))
		cmd := exec.Command("knet", args...)
		cmd.Stdin = &input
		if text, err = cmd.Output(); err != nil {
			t.Fatalf("%s: %v", args, err)
		}
		want, _ := csv.NewReader(bytes.NewReader(text)).ReadAll()

		records := make([]map[string]string, len(table.Rows))
		for i, row := range table.Rows {
			records[i] = map[string]string{}
			for j, name := range table.Names {
				records[i][name] = row[j]
			}
		}
		var got []map[string]any
		route := "/predict/" + strings.TrimSuffix(filepath.Base(path), ".knet") + query
		s.post(t, route, records, &got)
		got[0] = nil // the first goes alone
		s.post(t, route, records[0], &got[0])
		for i := range records {
			for j, name := range want[0] {
				value, ok := got[i][name]
				if quantiles, has := got[i]["quantiles"].(map[string]any); !ok && has {
					value = quantiles[strings.TrimPrefix(name, "q")]
				} else if !ok {
					value = got[i]["probabilities"].(map[string]any)[name]
				}
				if !isPrintedAs(value, want[i+1][j]) {
					t.Errorf("%s, row %d: %s is %v, want %s", path, i+1, name, value, want[i+1][j])
				}
			}
		}
	}
}

// isPrintedAs allows for sums taken in another order, as they are for one row and for several.
func isPrintedAs(value any, text string) bool {
	got, isNumber := value.(float64)
	want, err := strconv.ParseFloat(text, 64)
	return value == text || isNumber && err == nil && math.Abs(got-want) <= 1e-7*max(1, math.Abs(want))
}

func TestServeTakesSignals(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "m.knet")
	install := func(golden string) {
		content, err := os.ReadFile(goldenModels + golden)
		if err != nil || os.WriteFile(path, content, 0o600) != nil {
			t.Fatalf("cannot copy %s", golden)
		}
	}
	install("svm.knet")
	s := startServer(t, path)
	const record = `{"mass": 10.2, "len": 505, "soil": "clay"}`
	for _, step := range [][2]string{{"knet.knet", "loaded"}, {"knet.knet.json", "kept the old model"}} {
		install(step[0])
		_ = s.Process.Signal(syscall.SIGHUP)
		s.await(t, step[1])
		var got map[string]any
		if s.post(t, "/predict", json.RawMessage(record), &got); got["probabilities"] == nil {
			t.Errorf("after %q the SVM still answers: %v", step[1], got)
		}
	}

	conn, err := net.Dial("tcp", strings.TrimPrefix(s.url, "http://"))
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	replies := bufio.NewReader(conn)
	want := func(status int) {
		if r, err := http.ReadResponse(replies, nil); err != nil || r.StatusCode != status {
			t.Fatalf("got %v, %v; want %d", r, err, status)
		}
	}
	fmt.Fprintf(conn, "POST /predict HTTP/1.1\r\nHost: knet\r\nContent-Length: %d\r\nExpect: 100-continue\r\n\r\n", len(record))
	want(http.StatusContinue) // so the request is in flight
	_ = s.Process.Signal(syscall.SIGTERM)
	s.await(t, "finishing the requests in flight")
	time.Sleep(interruptGrace * 5 / 4) // after which any other command is abandoned
	fmt.Fprint(conn, record)
	want(http.StatusOK)
	if err := s.Wait(); err != nil {
		t.Errorf("the server ended with %v", err)
	}
}
