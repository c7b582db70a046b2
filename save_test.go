package kernelnet_test

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/kernelnet/kernelnet"
	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/fault"
	"github.com/kernelnet/kernelnet/internal/base/container"
	"github.com/kernelnet/kernelnet/internal/testkit"
)

var update = flag.Bool("update", false, "refit the models in testdata/golden; a released file must keep loading, so keep it under another name first")

// golden is what a saved model must predict for good.
type golden struct {
	Names       []string
	Rows        [][]string
	Predictions []kernelnet.Prediction
	SD          []float64 `json:",omitempty"`
}

func goldenPath(name string) string { return filepath.Join("testdata", "golden", name) }

func goldenModels(t testing.TB) []string {
	paths, err := filepath.Glob(goldenPath("*.knet"))
	if err != nil || len(paths) < len(cases) {
		t.Fatalf("%d golden models for %d cases (%v)", len(paths), len(cases), err)
	}
	return paths
}

func TestGoldenModels(t *testing.T) {
	if *update {
		for _, c := range cases {
			writeGolden(t, c, 18)
		}
		for _, c := range composedCases {
			writeGolden(t, c, composedRows)
		}
		blended := must(kernelnet.Fit(t.Context(), recurringSales(1).table(t), &kernelnet.Options{Effort: 2, Time: kernelnet.None, Group: kernelnet.None}))
		saveGolden(t, "knet-blended", blended, records{sales(1, 0).names, append(sales(1, 2).rows, sales(2, 3).rows...)})
		for _, c := range noveltyCases {
			writeGolden(t, c, 60)
		}
		inPasses := must(kernelnet.FitStream(t.Context(), streamed(shops(1, 60_000)), &kernelnet.Options{Effort: 1, MaxMemory: tight}))
		saveGolden(t, "knet-passes", inPasses, records{[]string{"shop", "price"}, [][]string{{"s0", "1"}, {"s1500", "2.5"}, {"s2999", ""}, {"new", "3"}}})
	}
	for _, path := range goldenModels(t) {
		t.Run(filepath.Base(path), func(t *testing.T) {
			var want golden
			testkit.ReadJSON(t, path+".json", &want)
			m, err := kernelnet.Load(path)
			if err != nil {
				t.Fatal(err)
			}
			got := predict(t, m, records{want.Names, want.Rows})
			for i, p := range want.Predictions {
				if !alike(rowOf(got, i), p) {
					t.Errorf("row %d gives %v, want %v", i, rowOf(got, i), p)
				}
			}
			if !floats.EqualApprox(got.SD, want.SD, 1e-7) {
				t.Errorf("the sd is %v, want %v", got.SD, want.SD)
			}
		})
	}
}

// writeGolden writes the case's golden file if it has none. One that exists is never rewritten.
func writeGolden(t *testing.T, c modelCase, rows int) {
	saveGolden(t, c.name, c.mustFit(t, c.data(1, rows), nil), c.data(2, 4))
}

func saveGolden(t *testing.T, name string, m *kernelnet.Model, test records) {
	path := goldenPath(name + ".knet")
	if _, err := os.Stat(path); err == nil {
		return
	}
	p := predict(t, m, test)
	g := golden{Names: test.names, Rows: test.rows, SD: p.SD}
	for i := range test.rows {
		g.Predictions = append(g.Predictions, rowOf(p, i))
	}
	text, err := json.Marshal(g)
	if err := errors.Join(err, m.Save(path), os.WriteFile(path+".json", append(text, '\n'), 0o666)); err != nil {
		t.Fatal(err)
	}
}

func TestLoadGivesTheReason(t *testing.T) {
	whole := readFile(t, goldenPath("knet.knet"))
	future, flipped := slices.Clone(whole), slices.Clone(whole)
	future[8]++
	flipped[len(whole)/2] ^= 1
	p := takeApart(t, whole)
	newMethod := p
	newMethod.header = bytes.Replace(p.header, []byte(`"knet"`), []byte(`"later"`), 1)
	for reason, data := range map[string][]byte{
		"truncated":             whole[:len(whole)-1],
		"format version 2":      future,
		"checksum":              flipped,
		"not a kernelnet model": []byte("mass,len\n1,2\n"),
		"newer release":         newMethod.assemble(),
		`holds a "knet" model`:  seal(p.estimatorHeader, p.estimatorPayload),
	} {
		path := filepath.Join(t.TempDir(), "bad.knet")
		if err := os.WriteFile(path, data, 0o666); err != nil {
			t.Fatal(err)
		}
		_, err := kernelnet.Load(path)
		wantError(t, err, fault.ErrModelFile, reason)
		wantError(t, err, fault.ErrModelFile, "bad.knet")
	}
	_, err := kernelnet.Load(goldenPath("absent"))
	wantError(t, err, fs.ErrNotExist, "absent")
}

func TestEmptyModelFails(t *testing.T) {
	var m kernelnet.Model
	table := trees(1, 3).table(t)
	_, predictErr := m.WithBackend(nil).Predict(t.Context(), table, nil)
	_, recordErr := m.PredictRecord(nil)
	_, evaluateErr := m.Evaluate(t.Context(), table, "")
	for _, err := range []error{predictErr, recordErr, evaluateErr, m.Save(filepath.Join(t.TempDir(), "m"))} {
		wantError(t, err, fault.ErrInput, "Fit or Load")
	}
}

// parts are the insides of a model file, without its lengths and checksums.
type parts struct{ header, payload, encoderHeader, encoderPayload, estimatorHeader, estimatorPayload []byte }

const prefixSize = 28

func unseal(file []byte) (header, payload []byte) {
	if len(file) == 0 {
		return nil, nil
	}
	end := prefixSize + binary.LittleEndian.Uint64(file[12:])
	return file[prefixSize:end], file[end : len(file)-sha256.Size]
}

func seal(header, payload []byte) []byte {
	file := binary.LittleEndian.AppendUint64([]byte("\x89KNET\r\n\x1a\x01\x00\x00\x00"), uint64(len(header)))
	file = slices.Concat(binary.LittleEndian.AppendUint64(file, uint64(len(payload))), header, payload)
	sum := sha256.Sum256(file)
	return append(file, sum[:]...)
}

func takeApart(t testing.TB, file []byte) parts {
	header, payload := unseal(file)
	var found struct {
		Model struct{ Encoder, Estimator container.Blob }
	}
	if err := json.Unmarshal(header, &found); err != nil {
		t.Fatal(err)
	}
	p := parts{header: header, payload: payload}
	p.encoderHeader, p.encoderPayload = unseal(payload[found.Model.Encoder.Offset:][:found.Model.Encoder.Length])
	p.estimatorHeader, p.estimatorPayload = unseal(payload[found.Model.Estimator.Offset:][:found.Model.Estimator.Length])
	return p
}

var nestedBlob = regexp.MustCompile(`"(encoder|estimator)":\{[^}]*\}`)

// assemble gives altered parts right lengths and checksums, so that they reach the decoders.
func (p parts) assemble() []byte {
	encoder, estimator := seal(p.encoderHeader, p.encoderPayload), seal(p.estimatorHeader, p.estimatorPayload)
	header := nestedBlob.ReplaceAllFunc(p.header, func(field []byte) []byte {
		if bytes.HasPrefix(field, []byte(`"encoder"`)) {
			return fmt.Appendf(nil, `"encoder":{"offset":%d,"length":%d}`, len(p.payload), len(encoder))
		}
		return fmt.Appendf(nil, `"estimator":{"offset":%d,"length":%d}`, len(p.payload)+len(encoder), len(estimator))
	})
	return seal(header, slices.Concat(p.payload, encoder, estimator)) // the model's own arrays stay where they were
}

// loadAndUse checks that a file is refused, or else gives a model that works.
func loadAndUse(t *testing.T, file []byte) (loaded bool) {
	var m kernelnet.Model
	if err := m.UnmarshalBinary(file); err != nil {
		if !errors.Is(err, fault.ErrModelFile) {
			t.Errorf("%v is not a model file error", err)
		}
		return false
	}
	row := records{rows: [][]string{nil}}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(m.Summary().Columns))) {
		row.names, row.rows[0] = append(row.names, name), append(row.rows[0], "1")
		if m.Encoder() == nil {
			row.rows[0][0] = "0 0|0-1"
		}
	}
	if p, err := m.PredictRecord(row.maps()[0]); err == nil && math.IsNaN(0*(p.Value+floats.Sum(p.Probabilities))) {
		t.Errorf("predicted %v", p)
	}
	if table, err := dataset.FromRecords(row.names, row.rows); err == nil {
		if p, err := m.Predict(t.Context(), table, spreadOf(&m)); err == nil && math.IsNaN(0*(rowOf(p, 0).Value+floats.Sum(p.SD))) {
			t.Errorf("predicted %v", p)
		}
	}
	marshal(t, &m)
	return true
}

// TestAlteredHeaders changes each whole number in each header, a step that
// random bytes seldom take.
func TestAlteredHeaders(t *testing.T) {
	number := regexp.MustCompile(`[:,\[](\d+)\b[^.]`)
	for _, path := range goldenModels(t) {
		t.Run(filepath.Base(path), func(t *testing.T) {
			p := takeApart(t, readFile(t, path))
			if !loadAndUse(t, p.assemble()) {
				t.Fatal("the file does not load when put together again")
			}
			for _, header := range []*[]byte{&p.encoderHeader, &p.estimatorHeader} {
				original := *header
				for _, at := range number.FindAllSubmatchIndex(original, -1) {
					for _, value := range []string{"-1", "0", "1", "4000000000"} {
						*header = slices.Concat(original[:at[2]], []byte(value), original[at[3]:])
						loadAndUse(t, p.assemble())
					}
				}
				*header = original
			}
		})
	}
}

func FuzzLoad(f *testing.F) {
	for _, path := range goldenModels(f) {
		p := takeApart(f, readFile(f, path))
		f.Add(p.header, p.payload, p.encoderHeader, p.encoderPayload, p.estimatorHeader, p.estimatorPayload)
	}
	f.Fuzz(func(t *testing.T, header, payload, encoderHeader, encoderPayload, estimatorHeader, estimatorPayload []byte) {
		loadAndUse(t, parts{header, payload, encoderHeader, encoderPayload, estimatorHeader, estimatorPayload}.assemble())
	})
}

func readFile(t testing.TB, path string) []byte {
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// TestAlteredInsights does the same to the background, the novelty test and the intervals.
func TestAlteredInsights(t *testing.T) {
	test := heights(2, 2)
	header, payload := unseal(marshal(t, cases[1].mustFit(t, heights(1, 60), nil)))
	start, loaded := bytes.Index(header, []byte(`"background"`)), 0
	for _, at := range regexp.MustCompile(`-?\d+`).FindAllIndex(header[start:], -1) {
		for _, value := range []string{"-1", "0", "1", "8", "4000000000"} {
			var m kernelnet.Model
			err := m.UnmarshalBinary(seal(slices.Concat(header[:start+at[0]], []byte(value), header[start+at[1]:]), payload))
			if err != nil {
				wantError(t, err, fault.ErrModelFile, "")
				continue
			}
			loaded++
			_, _ = m.Explain(t.Context(), test.table(t), nil) // it may fail, but not panic
			p, err := m.Predict(t.Context(), test.table(t), &kernelnet.PredictOptions{Interval: 0.5, Novelty: true})
			if err == nil && !(p.Lower[0] <= p.Upper[0] && p.Novelty[0] > 0 && p.Novelty[0] <= 1) {
				t.Errorf("predicted %+v", p)
			}
		}
	}
	if loaded == 0 {
		t.Error("no altered file loaded, so none was used")
	}
}

func TestReadLIBSVMWithoutAModel(t *testing.T) {
	_, err := kernelnet.ReadLIBSVM(nil, nil, nil)
	wantError(t, err, fault.ErrInput, "nil")
}

// At the first support vector the model is 1 − e⁻⁴, and a later cell of 0.5 multiplies that by e^−0.25.
func TestAnImportedModelCountsLaterCellsOfARecord(t *testing.T) {
	const file = "svm_type epsilon_svr\nkernel_type rbf\ngamma 1\nnr_class 2\ntotal_sv 2\nrho 0\nSV\n1 1:1\n-1 1:-1\n"
	m := must(kernelnet.ReadLIBSVM(strings.NewReader(file), nil, nil))
	got := must(m.PredictRecord(map[string]string{"x1": "1", "x4": "0.5", "note": "7"})).Value
	if want := (1 - math.Exp(-4)) * math.Exp(-0.25); math.Abs(got-want) > 1e-12 {
		t.Errorf("got %v, want %v", got, want)
	}
}
