package table

import (
	"bytes"
	"context"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/fault"
	"github.com/kernelnet/kernelnet/internal/base/cell"
	"github.com/kernelnet/kernelnet/internal/base/seed"
	"github.com/kernelnet/kernelnet/internal/front/structured"
	"github.com/kernelnet/kernelnet/internal/testkit"
	"github.com/kernelnet/kernelnet/internal/testkit/property"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func writeFile(t testing.TB, dir, name, text string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func encoderOf(t *testing.T, text, label string) *dataset.Encoder {
	t.Helper()
	table, _, err := readText(t, text, Options{})
	return must(dataset.NewEncoder(must(table, err), &dataset.EncoderOptions{Label: label, NoScale: true}))
}

func TestNumbersAreExact(t *testing.T) {
	property.Check(t, 100, func(t *rapid.T) {
		text := rapid.StringMatching(`-?[0-9]{1,20}(\.[0-9]{1,18})?([eE][-+]?[0-9]{1,2})?`).Draw(t, "text")
		want := must(strconv.ParseFloat(text, 64))
		if got, ok := parsePlain([]byte(text), '.'); !ok || math.Float64bits(got) != math.Float64bits(want) {
			t.Errorf("the fast path gives %v, %v; want %v", got, ok, want)
		}
		if got, _, ok := cell.Spelled(strings.Replace(text, ".", ",", 1), ','); !ok || got != want {
			t.Errorf("with a decimal comma, got %v, %v; want %v", got, ok, want)
		}
	})
	rng := seed.Stream(1)
	for range 50_000 {
		text := fmt.Sprintf("%de-%d", rng.Uint64N(1e19)>>rng.IntN(20), rng.IntN(30))
		if got, _ := parsePlain([]byte(text), '.'); got != must(strconv.ParseFloat(text, 64)) {
			t.Fatalf("%s was read as %v", text, got)
		}
	}
	for _, word := range []string{"1.2.3", "1,23", "0,123.5", "1 2", "12-", "(1)", "1e", "e5", ".", "-", "$", "%", "0x1p3", "1e1_0", "2024-01-02", "--1"} {
		if v, _, ok := cell.Spelled(word, '.'); ok {
			t.Errorf("%q was read as %v", word, v)
		}
	}
}

func TestWrittenTextReadsBack(t *testing.T) {
	property.Check(t, 100, func(rt *rapid.T) {
		texts := rapid.SliceOfN(rapid.StringMatching(`x[a-c,;"\\\n\t é]{0,6}y`), 1, 8).Draw(rt, "texts")
		w := Writer{Delimiter: ','}
		for i, text := range texts {
			w.Numbers(float64(i) / 3)
			w.Text(text)
			w.EndRow()
		}
		out := bytes.NewBuffer(w.Bytes)
		columns := must(Read(t.Context(), "-", &Options{Stdin: strings.NewReader("v,text\n" + out.String())})).Columns()
		independent := must(csv.NewReader(out).ReadAll())
		for i, text := range texts {
			if columns[0].Numbers[i] != float64(i)/3 || columns[1].Text(i) != text || independent[i][1] != text {
				rt.Errorf("row %d came back as %v, %q and %q", i, columns[0].Numbers[i], columns[1].Text(i), independent[i][1])
			}
		}
	})
}

func TestFormulasAreGuarded(t *testing.T) {
	for raw, want := range map[bool]string{
		false: "'=1+1,'@SUM(A1),'-1+2,' +x,\"a;=b\",-1,+1,-,-2.5\n",
		true:  "=1+1,@SUM(A1),-1+2, +x,\"a;=b\",-1,+1,-,-2.5\n",
	} {
		w := Writer{Delimiter: ',', Raw: raw}
		w.Text("=1+1", "@SUM(A1)", "-1+2", " +x", "a;=b", "-1", "+1", "-")
		w.Numbers(-2.5)
		if w.EndRow(); string(w.Bytes) != want {
			t.Errorf("raw %v: got %q", raw, w.Bytes)
		}
	}
}

func TestSpellingAndStrayWords(t *testing.T) {
	table, _, err := readText(t, "code,v,label\n1.10,1,+1\n1.1,2,-1\n1.10,3,1.0\n", Options{Categorical: []string{"code"}})
	if got := must(must(table, err).Target("", dataset.Auto)); !slices.Equal(got.Classes, []string{"-1", "+1"}) || !slices.Equal(got.Labels, []int{1, 0, 1}) {
		t.Errorf("got %+v", got)
	}
	names := must(dataset.NewEncoder(table, &dataset.EncoderOptions{Use: []string{"code"}, Categorical: []string{"code"}})).Names()
	if !slices.Equal(names, []string{"code=1.1", "code=1.10"}) {
		t.Errorf("got %q", names)
	}
	for _, stray := range []string{"oops", `"1,5"`} {
		table, _, err = readText(t, "a,b\n\n"+strings.Repeat("1.5,2\n", 3000)+stray+",2\n1,2\n", Options{})
		_, err = dataset.NewEncoder(must(table, err), nil)
		expectError(t, err, fault.ErrInput, `standard input, line 3003, column "a"`, "not a number")
	}
	expectTable(t, "a,b\n-999,x\n1,-\n", Options{Missing: []string{"-999", "-"}}, "a=_ 1|b='x' _")
}

func TestHeaderlessRowsTakeTheModelsNames(t *testing.T) {
	like := encoderOf(t, "kind,mass,tree\na,1,oak\nb,2,elm\n", "kind")
	expectTable(t, "3,elm\n", Options{Like: like}, "mass=3|tree='elm'")
	expectTable(t, "a,3,elm\n", Options{Like: like}, "kind='a'|mass=3|tree='elm'")
	expectTable(t, "tree,mass\nash,\n", Options{Like: like}, "tree='ash'|mass=_")
	_, _, err := readText(t, "1,2,3,5\n", Options{Like: like})
	expectError(t, err, fault.ErrInput, "4 columns and no header")
}

func TestLIBSVM(t *testing.T) {
	const train = "# a comment\n+1 4:1 0:2 # unsorted\n-1\n\n1 qid:3 1:.5\n"
	expectTable(t, train, Options{}, "x0=2 0 0|x1=0 0 0.5|x2=0 0 0|x3=0 0 0|x4=1 0 0|label=1 -1 1")
	expectTable(t, "1 2:7\n", Options{}, "x1=0|x2=7|label=1")

	notes := expectTable(t, "1 1:7 9:1\n2:3\n", Options{Like: encoderOf(t, train, "label")}, "x0=0 0|x1=7 0|x2=0 3|x3=0 0|x4=0 0|label=1 _")
	if !strings.Contains(notes, "9 on line 1") {
		t.Errorf("the notes are %q", notes)
	}
	named := encoderOf(t, "a,b,y\n1,2,0\n3,4,1\n", "y")
	expectTable(t, "1 1:7\n", Options{Like: named, Format: "libsvm0"}, "a=0|b=7|y=1")
	expectTable(t, "1 2:7\n", Options{Like: named}, "a=0|b=7|y=1")
	for text, test := range map[string]struct {
		like *dataset.Encoder
		want string
	}{
		"1 1:7\n":          {named, "--format libsvm0"},
		"1 0:7\n":          {encoderOf(t, "1 1:1\n2 2:1\n", "label"), "index 0"},
		"1 1:1 1:2\n":      {nil, "index 1 twice"},
		"1 1:1\n1 2:x\n":   {nil, "line 2"},
		"1 9999999999:1\n": {nil, "limit"},
	} {
		_, _, err := readText(t, text, Options{Like: test.like})
		expectError(t, err, fault.ErrInput, test.want)
	}
	var long strings.Builder
	for j := range 30_000 {
		fmt.Fprintf(&long, " %d:0.125", j+1)
	}
	if table, _, err := readText(t, "1"+long.String(), Options{}); len(must(table, err).Names()) != 30_001 {
		t.Error("a long line lost columns")
	}
}

func TestStreamKeepsEveryRowInOrder(t *testing.T) {
	for _, n := range []int{batchMaxRows, batchMaxRows + 7} {
		rows, labels := []string{"id,v"}, []string{"class"}
		for i := range n {
			rows, labels = append(rows, fmt.Sprintf("%07d,%d", i, i)), append(labels, strconv.Itoa(i%3))
		}
		dir, seen := t.TempDir(), 0
		path := writeFile(t, dir, "rows.csv", strings.Join(rows, "\n"))
		opts := &Options{Keep: []string{"id"}, Labels: writeFile(t, dir, "labels.txt", strings.Join(labels, "\n"))}
		err := Stream(t.Context(), path, opts, func(b Batch) error {
			columns := b.Table.Columns()
			for i, id := range b.Kept[0] {
				if id != fmt.Sprintf("%07d", seen) || columns[1].Numbers[i] != float64(seen) || columns[2].Numbers[i] != float64(seen%3) ||
					!strings.HasSuffix(b.Table.Place(i), "line "+strconv.Itoa(seen+2)) || b.Table.Len() > batchMaxRows {
					t.Fatalf("row %d is wrong", seen)
				}
				seen++
			}
			return nil
		})
		if err != nil || seen != n {
			t.Errorf("saw %d of %d rows: %v", seen, n, err)
		}
		for _, wrong := range [][]string{labels[:n], append(labels, "1")} {
			opts.Labels = writeFile(t, dir, "labels.txt", strings.Join(wrong, "\n"))
			expectError(t, Stream(t.Context(), path, opts, func(Batch) error { return nil }), fault.ErrInput, "one label a row")
		}
	}
}

// endless repeats a text for ever.
type endless string

func (e endless) Read(p []byte) (int, error) {
	return copy(p, strings.Repeat(string(e), len(p)/len(e))), nil
}

func TestLimitsEndEndlessInput(t *testing.T) {
	for text, test := range map[endless]struct {
		kind error
		want string
	}{
		"1,5\n": {fault.ErrMemory, "--max-memory"},
		"a":     {fault.ErrMemory, "too long to read within the memory limit"},
		"\n":    {fault.ErrInput, "empty rows"},
	} {
		_, err := Read(t.Context(), "-", &Options{Stdin: text, MaxMemory: 1 << 20})
		expectError(t, err, test.kind, test.want)
	}
	_, err := Read(t.Context(), "-", &Options{Stdin: endless("a"), MaxMemory: 1 << 30})
	expectError(t, err, fault.ErrInput, "longer than the limit")
	for _, opts := range []Options{{Delimiter: ","}, {}, {MaxMemory: 64 << 20}} {
		_, _, err = readText(t, strings.Repeat("1,", maxColumns+5), opts)
		expectError(t, err, fault.ErrInput, "limit of 1000000 columns")
	}
	_, err = io.ReadAll(&guard{ctx: t.Context(), from: endless("a"), zipped: true, read: maxDecompressed - 1000})
	expectError(t, err, fault.ErrInput, "unpacks to over")
}

func TestAFileFarTooLargeIsRefusedUnread(t *testing.T) {
	path := writeFile(t, t.TempDir(), "large.csv", "u,v\n"+strings.Repeat("1,2\n", 99_999))
	_, err := Read(t.Context(), path, &Options{MaxMemory: 1 << 20})
	expectError(t, err, fault.ErrMemory, "holding 100000 rows")
	if err := Stream(t.Context(), path, &Options{MaxMemory: 1 << 20}, func(Batch) error { return nil }); err != nil {
		t.Errorf("in batches: %v", err)
	}
}

func TestCancelEndsAWaitingRead(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	r, w := io.Pipe()
	defer w.Close()
	go func() {
		fmt.Fprintln(w, "a,b")
		cancel()
	}()
	if _, err := Read(ctx, "-", &Options{Stdin: r}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestBuiltinSizes(t *testing.T) {
	if n := must(Read(t.Context(), "builtin:rings:33", nil)).Len(); n != 33 {
		t.Errorf("got %d rows", n)
	}
	_, err := Read(t.Context(), "builtin:wine:33", nil)
	expectError(t, err, fault.ErrInput, "only spiral")
	_, err = Read(t.Context(), "builtin:rings:99999999999", &Options{MaxMemory: 1 << 30})
	expectError(t, err, fault.ErrMemory)
}

func TestReadGraphs(t *testing.T) {
	dir := t.TempDir()
	writeFile(t, dir, "G_graph_indicator.txt", "1\n1\n2\n2\n2\n")
	writeFile(t, dir, "G_node_labels.txt", "7\n8\n7\n7\n9\n")
	writeFile(t, dir, "G_graph_labels.txt", "1\n-1\n")
	writeFile(t, dir, "G_A.txt", "1, 2\n5, 3\n")
	table, err := Read(t.Context(), dir, nil)
	if got := dump(must(table, err)); got != "graph='7 8|0-1' '7 7 9|2-0'|label=1 -1" {
		t.Errorf("got %s", got)
	}
	writeFile(t, dir, "G_A.txt", "1, 2\n2, 3\n")
	_, err = Read(t.Context(), dir, nil)
	expectError(t, err, fault.ErrInput, "G_A.txt, line 2", "not in one graph")
}

func TestMUTAG(t *testing.T) {
	table := must(Read(t.Context(), testkit.External(t, "data/structured/MUTAG"), nil))
	graphs, err := structured.Graphs(table, structured.GraphColumn)
	nodes, edges := 0, 0
	for _, g := range must(graphs, err) {
		nodes, edges = nodes+len(g.Labels), edges+len(g.Edges)
	}
	if len(graphs) != 188 || nodes != 3371 || edges != 2*3721 {
		t.Errorf("got %d graphs, %d nodes and %d edges", len(graphs), nodes, edges)
	}
}

func FuzzRead(f *testing.F) {
	for _, text := range dialects {
		f.Add([]byte(text))
	}
	f.Add([]byte("+1 0:2 4:1\n-1 # label only\n"))
	f.Add([]byte(npyFile("<f4", true, "(2, 1)", []float32{1, 2})))
	f.Add([]byte(parquetSample()))
	f.Add([]byte(`{"a": 1, "b\"": ["}", {}], "c": "x\\"}` + "\n{ }\n"))
	f.Fuzz(func(t *testing.T, data []byte) {
		table, _, err := readText(t, string(data), Options{MaxMemory: 16 << 20})
		if err != nil {
			if !errors.Is(err, fault.ErrInput) && !errors.Is(err, fault.ErrMemory) {
				t.Fatalf("an error of no known kind: %v", err)
			}
			return
		}
		streamed := 0
		err = Stream(t.Context(), "-", &Options{Stdin: bytes.NewReader(data)}, func(b Batch) error {
			streamed += b.Table.Len()
			return nil
		})
		if err != nil || streamed != table.Len() || streamed == 0 {
			t.Fatalf("streamed %d of %d rows: %v", streamed, table.Len(), err)
		}
		if target, err := table.Target("", dataset.Auto); err == nil && len(target.Labels)+len(target.Values) != table.Len() {
			t.Fatal("the target lost rows")
		}
		encoder, err := dataset.NewEncoder(table, &dataset.EncoderOptions{MaxMemory: 16 << 20})
		if err != nil {
			return
		}
		if x, err := encoder.Encode(table, nil); err == nil && slices.ContainsFunc(x.RawMatrix().Data, math.IsNaN) {
			t.Fatal("the encoding holds NaN")
		}
	})
}

func BenchmarkReadCSV(b *testing.B) {
	rng := seed.Stream(1)
	for _, bench := range []struct {
		name       string
		rows, cols int
		draw       func() string
	}{
		{"6digits", 200_000, 20, func() string { return strconv.FormatFloat(rng.NormFloat64(), 'f', 6, 64) }},
		{"17digits", 100_000, 20, func() string { return strconv.FormatFloat(rng.NormFloat64(), 'g', -1, 64) }},
		{"pixels", 15_000, 784, func() string { return strconv.Itoa(max(0, rng.IntN(512)-256)) }},
		{"categories", 200_000, 20, func() string { return "level " + strconv.Itoa(rng.IntN(12)) }},
		{"codes", 200_000, 5, func() string { return "u" + strconv.Itoa(rng.IntN(100_000)) }},
		{"quoted", 100_000, 5, func() string { return `"a, ""b"" ` + strconv.Itoa(rng.IntN(1000)) + `"` }},
	} {
		b.Run(bench.name, func(b *testing.B) {
			var text strings.Builder
			for range bench.rows {
				for range bench.cols {
					text.WriteString(bench.draw() + ",")
				}
				text.WriteString(strconv.Itoa(rng.IntN(3)) + "\n")
			}
			path := writeFile(b, b.TempDir(), "numbers.csv", text.String())
			b.SetBytes(int64(text.Len()))
			for b.Loop() {
				must(Read(b.Context(), path, &Options{Header: "no"}))
			}
		})
	}
}
