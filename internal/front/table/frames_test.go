package table

import (
	"archive/zip"
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"

	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/fault"
)

// The Parquet files of testdata hold made-up rows, and were written by pandas.
func TestParquetKeepsWhatPandasKnew(t *testing.T) {
	first := func(file, column string, opts *Options) string {
		return must(must(Read(t.Context(), "testdata/"+file+".parquet", opts)).Column(column)).Text(0)
	}
	old := &Options{Trained: dataset.Reading{InUTC: true}}
	got := []string{first("zoned-new", "when", nil), first("zoned-new", "when", old), first("period", "month", nil), first("range-index", "year", nil)}
	if want := "2024-03-04 05:00:00-05:00|2024-03-04 10:00:00|2015-01|1961"; strings.Join(got, "|") != want {
		t.Errorf("got %q, want %s", got, want)
	}
	if in := must(dataset.NewEncoder(must(Read(t.Context(), "testdata/category.parquet", nil)), nil)).Inputs()[0]; len(in.Categories) != 30 {
		t.Errorf("got %+v", in)
	}
	for frequency, want := range map[string]string{ // str(pandas.Period(ordinal=1, freq=frequency))
		"W-SUN": "1969-12-29/1970-01-04", "W-THU": "1970-01-02/1970-01-08", "Q-MAR": "1970Q2", "Y-DEC": "1971", "D": "1970-01-02",
	} {
		if got := periodSpeller(frequency)(1); got != want {
			t.Errorf("%s gives %s, want %s", frequency, got, want)
		}
	}
}

func TestAFormulaNeedsItsResult(t *testing.T) {
	_, err := Read(t.Context(), "testdata/formulas-new.xlsx", nil)
	expectError(t, err, fault.ErrInput, `column "area" holds a formula`)
	must(Read(t.Context(), "testdata/formulas-new.xlsx", &Options{Ignore: []string{"area"}}))
}

// folderOf writes files, given as pairs of a path and a text.
func folderOf(t *testing.T, files ...string) string {
	dir := t.TempDir()
	for i := 0; i < len(files); i += 2 {
		must(0, os.MkdirAll(filepath.Join(dir, filepath.Dir(files[i])), 0o700))
		writeFile(t, dir, files[i], files[i+1])
	}
	return dir
}

func TestPartitionsAreColumnsHoweverThePartsAreGiven(t *testing.T) {
	dir := folderOf(t, "run=1/region=NA/a.csv", "X,Y\n1,2\n", "elsewhere/a.jsonl", `{"X":3,"Y":4}`)
	table := filepath.Join(dir, "run=1")
	if err := os.Symlink(filepath.Join(dir, "elsewhere"), filepath.Join(table, "region=north")); err != nil {
		t.Skip(err)
	}
	must(0, parquet.WriteFile(filepath.Join(dir, "elsewhere/b.parquet"), []struct{ X, Y int64 }{{5, 6}}))
	files := must(filepath.Glob(filepath.Join(table, "*", "*")))
	for _, got := range []*dataset.Table{must(Read(t.Context(), table, nil)), must(Read(t.Context(), files[0], &Options{More: files[1:]}))} {
		if want := "region='NA' 'north' 'north'|X=1 3 5|Y=2 4 6"; dump(got) != want {
			t.Errorf("got %s, want %s", dump(got), want)
		}
	}
	if got := dump(must(Read(t.Context(), files[0], &Options{Uses: []string{"region", "X"}}))); got != "region='NA'|X=1|Y=_" {
		t.Errorf("for a model, got %s", got)
	}
	must(0, os.Symlink(table, filepath.Join(table, "loop")))
	_, err := Read(t.Context(), table, nil)
	expectError(t, err, fault.ErrInput, "are one folder")
}

func TestAFolderLosesAndRepeatsNoRows(t *testing.T) {
	for other, want := range map[string]string{
		"metadata/v1.metadata.json": "Iceberg", ".hoodie/hoodie.properties": "Hudi", "_delta_log/0.json": "Delta",
		"data/rows1.tsv": "the same rows", "data/rows2.txt": "may hold rows", "data/more.orc": "may hold rows",
	} {
		dir := folderOf(t, "data/rows1.csv", clean, other, clean)
		for _, source := range []string{dir, filepath.Join(dir, "data")} {
			_, err := Read(t.Context(), source, nil)
			expectError(t, err, fault.ErrInput, want)
		}
	}
}

func TestTotalsAreLeftOutOfAStream(t *testing.T) {
	const n = 3*batchMaxRows + 7
	text, rows := "shop,units,sales\n"+strings.Repeat("a,2,5\n", n)+fmt.Sprintf("Gesamt,%d,%d\n", 2*n, 5*n), 0
	must(0, Stream(t.Context(), "-", &Options{Stdin: strings.NewReader(text)}, func(b Batch) error {
		rows += b.Table.Len()
		return nil
	}))
	if rows != n {
		t.Errorf("got %d rows, want %d", rows, n)
	}
}

func TestAnIgnoredColumnTakesNoMemory(t *testing.T) {
	var text strings.Builder
	text.WriteString("notes,x,y\n")
	for i := range 2000 {
		fmt.Fprintf(&text, "%s%d,%d,%d\n", strings.Repeat("n", 4000), i, i%7, i%5)
	}
	_, _, err := readText(t, text.String(), Options{MaxMemory: 4 << 20})
	expectError(t, err, fault.ErrMemory)
	if table, _, err := readText(t, text.String(), Options{MaxMemory: 4 << 20, Ignore: []string{"notes"}}); must(table, err).Len() != 2000 {
		t.Errorf("got %d rows", table.Len())
	}
}

func TestAKeyThatNoLineHasIsAbsent(t *testing.T) {
	_, err := streamed(t, strings.Repeat(`{"a":1}`+"\n", 2*sampleRows), encoderOf(t, "a,b,y\n1,2,3\n4,5,6\n", "y"))
	expectError(t, err, fault.ErrInput, `has the key "b"`)
}

func TestLongTextsComeInSmallBatches(t *testing.T) {
	type note struct {
		Text string
		Y    int64
	}
	var notes []note
	var text strings.Builder
	text.WriteString("Text,Y\n")
	for i := range 2000 {
		notes = append(notes, note{fmt.Sprint(strings.Repeat(fmt.Sprint(i, "n"), 2500)), int64(i % 5)})
		fmt.Fprintf(&text, "%s,%d\n", notes[i].Text, notes[i].Y)
	}
	dir := folderOf(t, "a.csv", text.String())
	must(0, parquet.WriteFile(filepath.Join(dir, "b.parquet"), notes))
	rows := 0
	must(0, Stream(t.Context(), dir, &Options{MaxMemory: 16 << 20}, func(b Batch) error {
		rows += b.Table.Len()
		return nil
	}))
	if rows != 2*len(notes) {
		t.Errorf("got %d rows", rows)
	}
}

func TestNestedRecordsGiveColumns(t *testing.T) {
	type home struct{ Floor int64 }
	type flat struct {
		Price int64
		Home  *home
	}
	dir := t.TempDir()
	must(0, parquet.WriteFile(filepath.Join(dir, "a.parquet"), []flat{{5, &home{2}}, {7, nil}}))
	const want = "Home.Floor=2 _|Price=5 7"
	if got := dump(must(Read(t.Context(), dir, nil))); got != want {
		t.Errorf("got %s", got)
	}
	expectTable(t, `{"Price":5,"Home":{"Floor":2}}`+"\n"+`{"Price":7}`, Options{}, want)

	must(0, parquet.WriteFile(filepath.Join(dir, "a.parquet"), []struct {
		V []float32
		Y int64
	}{{[]float32{0.5}, 1}}))
	for _, source := range []string{dir, writeFile(t, t.TempDir(), "a.jsonl", `{"V":[0.5],"Y":1}`)} {
		_, err := Read(t.Context(), source, nil)
		expectError(t, err, fault.ErrInput, `"V" holds lists of numbers`)
		must(Read(t.Context(), source, &Options{Ignore: []string{"V"}}))
	}
}

func TestDurationsAsTextAreSeconds(t *testing.T) {
	expectTable(t, "took,y\n0 days 01:00:00.5,1\n-1 days +23:00:00,2\n\"2 days, 0:00:01\",3\n", Options{}, "took=3600.5 -3600 172801|y=1 2 3")
}

func TestZerosMayStandForResultsNotYetComputed(t *testing.T) {
	book := func(second int) string {
		var file bytes.Buffer
		w := zip.NewWriter(&file)
		for name, text := range map[string]string{
			"xl/workbook.xml":            `<workbook><sheets><sheet name="a" id="r"/></sheets><calcPr fullCalcOnLoad="1"/></workbook>`,
			"xl/_rels/workbook.xml.rels": `<Relationships><Relationship Id="r" Type="worksheet" Target="a.xml"/></Relationships>`,
			"xl/a.xml":                   fmt.Sprintf(`<sheet><row><c><f>1-1</f><v>0</v></c></row><row><c><f>1+1</f><v>%d</v></c></row></sheet>`, second),
		} {
			fmt.Fprint(must(w.Create(name)), text)
		}
		must(0, w.Close())
		return file.String()
	}
	expectTable(t, book(2), Options{}, "x1=0 2")
	_, _, err := readText(t, book(0), Options{})
	expectError(t, err, fault.ErrInput, "holds a formula")
}
