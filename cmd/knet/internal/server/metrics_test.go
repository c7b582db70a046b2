package server

import (
	"fmt"
	"math"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/kernelnet/kernelnet"
	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/internal/base/seed"
	"github.com/kernelnet/kernelnet/internal/testkit"
)

// scrape returns the value of each of the server's own series.
func scrape(s *Server) map[string]float64 {
	series := map[string]float64{}
	for _, match := range regexp.MustCompile(`(?m)^knet_(.*) (\S+)$`).FindAllStringSubmatch(call(s, "/metrics", "GET").Body.String(), -1) {
		series[strings.ReplaceAll(match[1], `"`, "")] = must(strconv.ParseFloat(match[2], 64))
	}
	return series
}

func wantSeries(t *testing.T, s *Server, want map[string]float64) {
	t.Helper()
	got := scrape(s)
	for name, value := range want {
		if v, ok := got[name]; !ok || v != value {
			t.Errorf("%s is %v (present: %t), want %v", name, v, ok, value)
		}
	}
}

// fitted saves a ridge model of the table as the file m.
func fitted(t *testing.T, dir string, table *dataset.Table) File {
	file := File{"m", filepath.Join(dir, "m.knet")}
	must(0, must(kernelnet.Fit(t.Context(), table, &kernelnet.Options{Method: kernelnet.Ridge, Lambda: 1})).Save(file.Path))
	return file
}

func trees() *dataset.Table {
	type tree struct {
		Mass   float64 `knet:"mass"`
		Soil   string  `knet:"soil"`
		Height float64
	}
	r, all := seed.Stream(1), make([]tree, 400)
	for i := range all {
		all[i] = tree{r.NormFloat64(), []string{"clay", "sand"}[r.IntN(2)], r.NormFloat64()}
	}
	return must(dataset.FromStructs(all))
}

func TestMetricsCountRequestsAndRows(t *testing.T) {
	s := newServer(nil, fitted(t, t.TempDir(), trees()))
	wantSeries(t, s, map[string]float64{"rows_total{model=m}": 0, "request_errors_total{code=500,model=m,route=predict}": 0})
	const usual, odd = `{"mass": 0.1, "soil": "clay"}`, `{"mass": 900, "soil": "clay"}`
	call(s, "/predict", odd)
	call(s, "/predict/m?novelty", "["+odd+","+usual+"]")
	call(s, "/predict", "["+strings.Repeat(usual+",", fewestInBlock)+odd+"]")
	call(s, "/predict", "["+odd+`,{"mass": "heavy", "soil": "clay"}]`)
	wantSeries(t, s, map[string]float64{"rows_total{model=m}": 12, "novel_rows_total{model=m}": 3, "blank_rows_total{model=m}": 0})

	call(s, "/predict?explain", `{"mass": null, "soil": ""}`)
	call(s, "/predict", "["+strings.Repeat(`{"mass": null, "soil": "peat"},`, fewestInBlock)+usual+"]")
	call(s, "/v2/models/m/infer", `{"inputs": [{"name": "rows", "datatype": "BYTES", "shape": [1, 2], "data": ["0", "peat"]}]}`)
	call(s, "/v2/models/m/ready", "GET")
	wantSeries(t, s, map[string]float64{
		"requests_total{model=m,route=predict}":                        6,
		"requests_total{model=m,route=infer}":                          1,
		"requests_total{model=m,route=health}":                         1,
		"requests_total{model=,route=metrics}":                         2,
		"requests_in_flight":                                           0,
		"request_errors_total{code=400,model=m,route=predict}":         1,
		"request_duration_seconds_count{model=m,route=predict}":        6,
		"request_duration_seconds_bucket{model=m,route=predict,le=60}": 6,
		"rows_total{model=m}":                                          23,
		"blank_rows_total{model=m}":                                    9,
		"blank_cells_total{column=mass,model=m}":                       9,
		"blank_cells_total{column=soil,model=m}":                       1,
		"unseen_rows_total{model=m}":                                   9,
		"unseen_cells_total{column=soil,model=m}":                      9,
	})
	if _, ok := scrape(s)["request_duration_seconds_bucket{model=m,route=predict,le=5e-05}"]; !ok {
		t.Error("no bucket tells fast requests apart")
	}
}

func TestEachLabelCountsItsOwnRows(t *testing.T) {
	file := File{"m", filepath.Join(t.TempDir(), "m.knet")}
	must(0, must(kernelnet.FitLabels(t.Context(), trees(), []string{"mass", "Height"}, &kernelnet.Options{Effort: 1})).Save(file.Path))
	s := newServer(nil, file)
	call(s, "/predict", `{"soil": "peat"}`)
	call(s, "/predict/m.mass", `{"soil": "clay"}`)
	wantSeries(t, s, map[string]float64{
		"requests_total{model=m,route=predict}": 1, "rows_total{model=m.mass}": 2, "rows_total{model=m.Height}": 1,
		"unseen_cells_total{column=soil,model=m.Height}": 1,
	})
	if text := call(s, "/metrics", "GET").Body.String(); !strings.Contains(text, `knet_model_info{method="knet",model="m",`) {
		t.Errorf("the model has no method in\n%s", text)
	}
}

func TestAClientsTextMakesNoSeries(t *testing.T) {
	s := newServer(nil, golden("svm"), File{"r\xffdge", golden("ridge").Path})
	send := func(word string) int {
		for _, path := range []string{"/W", "//W/../W", "/predict/W", "/predict/svm?W=1", "/v2/models/W/infer", "/v2/models/svm/versions/W", "/metrics/W"} {
			for _, body := range []string{"GET", `{"mass": "W"}`} {
				call(s, strings.ReplaceAll(path, "W", word), strings.ReplaceAll(body, "W", word))
			}
		}
		call(s, "/predict/svm", fmt.Sprintf(`{"mass": 1, "len": 2, "soil": %q, %q: 1}`, word, word))
		if text := call(s, "/metrics", "GET").Body.String(); strings.Contains(text, word) {
			t.Errorf("the metrics hold %s:\n%s", word, text)
		}
		return len(scrape(s))
	}
	if first, second := send("secret1"), send("secret2"); first != second || first == 0 {
		t.Errorf("there were %d series, and then %d", first, second)
	}
}

func TestMetricsFollowReloads(t *testing.T) {
	dir := t.TempDir()
	s := newServer(nil, fitted(t, dir, trees()))
	info := func() string { return "model_info{method=ridge,model=m,version=" + s.named("m").version + "}" }
	call(s, "/predict", `{"mass": 0, "soil": "clay"}`)
	old := info()

	fitted(t, dir, must(dataset.FromMatrix(testkit.Normal(1, 30, 3*namedColumns), nil)))
	s.Reload()
	s.slots["m"].Path += ".gone"
	s.Reload()
	wantSeries(t, s, map[string]float64{
		info(): 1, "rows_total{model=m}": 1, "model_reload_failures_total{model=m}": 1, "blank_cells_total{column=(others),model=m}": 0,
	})
	columns := 0
	for name := range scrape(s) {
		if name == old || strings.Contains(name, "soil") {
			t.Errorf("%s is still reported", name)
		} else if strings.Contains(name, "column=") {
			columns++
		}
	}
	if columns != namedColumns+1 {
		t.Errorf("%d series are of columns", columns)
	}
}

// The estimate's standard deviation is under 1%, so chance cannot fail this.
func TestSamplingKeepsEachRowsWeight(t *testing.T) {
	const seconds, singles, batch = 2000, 500, 1000
	var sampler tally
	var ofSingles, ofLastTenth, checks float64
	for second := range int64(seconds) {
		for range singles {
			rows, weight := sampler.draw(1, second)
			ofSingles, checks = ofSingles+weight*float64(len(rows)), checks+float64(len(rows))
		}
		rows, weight := sampler.draw(batch, second)
		for _, row := range rows {
			if checks++; row >= batch-batch/10 {
				ofLastTenth += weight
			}
		}
	}
	if math.Abs(ofSingles/seconds/singles-1) > 0.05 || math.Abs(ofLastTenth/seconds/(batch/10)-1) > 0.05 || checks/seconds > 5*checksPerSecond {
		t.Errorf("a second has %v lone rows and %v in a batch's last tenth, by %v checks", ofSingles/seconds, ofLastTenth/seconds, checks/seconds)
	}
}
