package table

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"
	"github.com/xuri/excelize/v2"

	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/fault"
	"github.com/kernelnet/kernelnet/internal/front/structured"
)

func ofRelease1() dataset.Reading { return dataset.Reading{AsStored: true} }

// streamed reads text for prediction by a model, and returns its rows as dump does.
func streamed(t *testing.T, text string, like *dataset.Encoder) (string, error) {
	t.Helper()
	opts := &Options{Stdin: strings.NewReader(text), Like: like, Trained: like.Reading(), EveryRow: true}
	for _, in := range like.Inputs() {
		opts.Uses = append(opts.Uses, in.Name)
	}
	var batches []string
	err := Stream(t.Context(), "-", opts, func(b Batch) error {
		batches = append(batches, dump(b.Table))
		return nil
	})
	return strings.Join(batches, "/"), err
}

func TestPredictionKeepsEveryRowAndIgnoresOtherColumns(t *testing.T) {
	two, one := encoderOf(t, "x,z,y\n1,2,3\n4,6,8\n", "y"), encoderOf(t, "x,y\n1,3\n4,8\n", "y")
	for _, test := range []struct {
		like       *dataset.Encoder
		text, want string
	}{
		{two, "name,x,z\nA,1,2\nB,2,3\nTotal,3,5\n", "name=_ _ _|x=1 2 3|z=2 3 5"},
		{two, "x,z\n,\n1,2\n\n,\n3,4\n,\n\n", "x=_ 1 _ 3 _|z=_ 2 _ 4 _"},
		{one, "x\n\n1\n\n\n2\n\n", "x=_ 1 _ _ 2"},
		{one, "x\n1,5\n2,5\n", "x=1.5 2.5"},
		{two, "X,z,rate,y\n1,2,\"1,234\",\"5,678\"\n", "X=1|z=2|rate=_|y=_"},
		{two, "x,z,\n" + strings.Repeat("1,2,\n", sampleRows) + "1,2,late\n",
			"x=" + strings.Repeat("1 ", sampleRows) + "1|z=" + strings.Repeat("2 ", sampleRows) + "2"},
		{two, `{"x": 1, "z": 2, "y": 3}` + "\n" + `{"y": [], "x": 3}`, "z=2 _|x=1 3"},
		{two, "x,z\n", ""},
		{two, npyFile("<f8", false, "(0, 2)", []float64{}), ""},
	} {
		if got, err := streamed(t, test.text, test.like); err != nil || got != test.want {
			t.Errorf("%.60q gives %.80s, %v; want %.80s", test.text, got, err, test.want)
		}
	}
	_, err := streamed(t, "other,names\n", two)
	expectError(t, err, fault.ErrInput, "no rows")
}

func TestTheModelSettlesWhatAFileLeavesOpen(t *testing.T) {
	for _, test := range []struct {
		opts             Options
		train, new, want string
	}{
		{Options{Decimal: "comma"}, "x;y\n1;2\n3;4\n", "x;y\n1.234;0\n", "x=1234|y=_"},
		{Options{Decimal: "comma"}, "x;y\n1;2\n3;4\n", "x,y\n1.234,0\n1.5,0\n", "x=1.234 1.5|y=_ _"},
		{Options{}, "x;y\n1.000,5;2\n3;4\n", "x\n1.234\n", "x=1234"},
		{Options{}, "x;y\n1,5;2\n3;4\n", "x\n1.234\n1.25\n", "x=1.234 1.25"},
		{Options{}, "x;y\n1,5;2\n3;4\n", "x\n1,234\n", "x=1.234"},
		{Options{}, "x\ty\n1,000.5\t2\n3\t4\n", "x\n1,234\n", "x=1234"},
		{Options{Missing: []string{"-999"}}, "x,y\n1,2\n3,4\n", "x\n-999.0\n", "x=_"},
		{Options{NotMissing: []string{"NA"}}, "x,y\nNA,2\nEU,4\nNA,3\n", "x\nNA\n", "x='NA'"},
		{Options{Delimiter: ":"}, "x:y\n1:2\n3:4\n", "y:x\n5:6\n", "y=_|x=6"},
	} {
		table, _, err := readText(t, test.train, test.opts)
		like := must(dataset.NewEncoder(must(table, err), &dataset.EncoderOptions{Label: "y"}))
		if got, err := streamed(t, test.new, like); err != nil || got != test.want {
			t.Errorf("after %q, %q gives %s, %v; want %s", test.train, test.new, got, err, test.want)
		}
	}
}

func TestGuessesLeaveRealDataAlone(t *testing.T) {
	for _, test := range [][2]string{
		{"firm,v\nShell,12\nBP,13\nTotal,14\n", "firm='Shell' 'BP' 'Total'|v=12 13 14"},
		{"firm,v\nShell,12\nBP,13\nTotal,25\n", "firm='Shell' 'BP'|v=12 13"},
		{",v\nred,1\nblue,2\nred,3\n", "x1='red' 'blue' 'red'|v=1 2 3"},
		{",x1\nred,1\nblue,2\nred,3\n", "unnamed='red' 'blue' 'red'|x1=1 2 3"},
		{",v\n2024-01-01,1\n2024-01-02,2\n", "x1='2024-01-01' '2024-01-02'|v=1 2"},
		{",v\nFiat,1\nFord,2\n", "v=1 2"},
		{"g\n1 2|0-1\n1 2 1|0-1 1-2\n", "g='1 2|0-1' '1 2 1|0-1 1-2'"},
		{"a,b\n $(12.00),1\n $ -,2\n", "a=-12 0|b=1 2"},
		{`a,b` + "\n" + `"say \"hi\", ok",1` + "\n" + `"5\"",2` + "\n", `a='say "hi", ok' '5"'|b=1 2`},
		{`a,b` + "\n" + `"C:\a\","C:\b\"` + "\n" + `"x\"",y",z` + "\n", `a='C:\a\' 'x\",y'|b='C:\b\' 'z'`},
	} {
		expectTable(t, test[0], Options{}, test[1])
	}
	for _, text := range []string{"a,b\n1.234 €,1\n980 €,1\n", "a\tb\n€1.234\t1\n€980\t1\n"} {
		_, _, err := readText(t, text, Options{})
		expectError(t, err, fault.ErrInput, "--decimal")
	}
}

func TestJSONLines(t *testing.T) {
	const text = `{"mass": 1.234, "tags": [1], "region": "NA", "y": true}

{"region": "caf\u00e9 \"NaN\"", "mass": NaN, "id": 12345678901234567890, "y": false}
{"mass": null, "y": "7"}
`
	notes := expectTable(t, text, Options{}, `mass=1.234 _ _|region='NA' 'café "NaN"' _|id=_ 12345678901234567000 _|y='true' 'false' 7`)
	if !strings.Contains(notes, `"tags"`) {
		t.Errorf("the notes are %q", notes)
	}
	long := strings.Repeat(`{"a": 1, "y": 2}`+"\n", 2*sampleRows)
	table, _, err := readText(t, long+`{"y": 3, "late": "x"}`, Options{})
	if got := dump(must(table, err).Rows([]int{0, 2 * sampleRows})); got != "a=1 _|late=_ 'x'|y=2 3" {
		t.Errorf("got %s", got)
	}
	for line, want := range map[string]string{`{"a": 1,`: "not one JSON object", `{"a": 1, "a": 2}`: "twice", `{"a": {}}`: "a list"} {
		_, _, err := readText(t, long+line, Options{})
		expectError(t, err, fault.ErrInput, "line 2001", want)
	}
}

func TestNPYHeadersAsNumPyReadsThem(t *testing.T) {
	for _, header := range []string{
		`{'descr': '|u1', 'fortran_order': False, 'shape': (1, 12)}`,
		`{"shape":(1,12,),"fortran_order":False,"descr":"u1"}`,
		`{'shape': (1L, 3L, 4L), 'descr': '<u1', 'fortran_order': False, }`,
	} {
		for _, start := range []string{"\x01\x00%c\x00", "\x02\x00%c\x00\x00\x00", "\x03\x00%c\x00\x00\x00"} {
			table, _, err := readText(t, npyMagic+fmt.Sprintf(start, len(header))+header+"abcdefghijkl", Options{})
			if c := must(table, err).Columns(); len(c) != 12 || c[11].Number(0) != 'l' {
				t.Errorf("%s gives %s", header, dump(table))
			}
		}
	}
}

func TestSinglePrecisionReadsAsItWasTyped(t *testing.T) {
	file := npyFile("<f4", false, "(4,)", []float32{0.1, -999.9, 1234.567, 0.00099})
	expectTable(t, file, Options{Missing: []string{"-999.9"}}, "x1=0.1 _ 1234.567 0.00099")
	expectTable(t, npyFile("<f4", false, "(1,)", []float32{0.1}), Options{Trained: ofRelease1()},
		"x1=0.10000000149011612")
	expectTable(t, npyFile("<f4", false, "(1,)", []float32{1.0 / 3}), Options{}, "x1=0.3333333432674408")
}

func TestAFolderOfParquetPartsIsOneTable(t *testing.T) {
	type forward struct{ X, Y int64 }
	type backward struct{ Y, X int64 }
	dir := t.TempDir()
	for _, folder := range []string{"city=New%20York", "city=Oslo", "_temporary"} {
		must(0, os.Mkdir(filepath.Join(dir, folder), 0o700))
	}
	must(0, parquet.WriteFile(filepath.Join(dir, "city=New%20York/part-10.parquet"), []backward{{4, 3}}))
	must(0, parquet.WriteFile(filepath.Join(dir, "city=New%20York/part-2.parquet"), []forward{{1, 2}}))
	must(0, parquet.WriteFile(filepath.Join(dir, "city=Oslo/000000_0"), []forward{{5, 6}}))
	must(0, parquet.WriteFile(filepath.Join(dir, "city=Oslo/empty.parquet"), []forward{}))
	must(0, parquet.WriteFile(filepath.Join(dir, "_temporary/a.parquet"), []forward{{0, 0}}))
	writeFile(t, dir, "_SUCCESS", "")
	if got := dump(must(Read(t.Context(), dir, nil))); got != "city='New York' 'New York' 'Oslo'|X=1 3 5|Y=2 4 6" {
		t.Errorf("got %s", got)
	}
	must(0, parquet.WriteFile(filepath.Join(dir, "city=Oslo/other.parquet"), []struct{ X int64 }{{1}}))
	_, err := Read(t.Context(), dir, nil)
	expectError(t, err, fault.ErrInput, "other.parquet has the columns")
	_, err = Read(t.Context(), t.TempDir(), nil)
	expectError(t, err, fault.ErrInput, "without parts")
}

func TestParquetStreamsInOrderWhateverItsGroups(t *testing.T) {
	type item struct {
		N    int64
		Name string
	}
	items := make([]item, 20_000)
	for i := range items {
		items[i] = item{int64(i), fmt.Sprint("n", i)}
	}
	for _, group := range []int64{700, 9000, 20_000} {
		var file bytes.Buffer
		must(0, parquet.Write(&file, items, parquet.MaxRowsPerRowGroup(group)))
		seen := 0
		err := Stream(t.Context(), "-", &Options{Stdin: &file, Keep: []string{"Name"}}, func(b Batch) error {
			for i, n := range b.Table.Columns()[0].Numbers {
				if int(n) != seen || b.Kept[0][i] != items[seen].Name {
					t.Fatalf("in groups of %d, row %d is %v, %s", group, seen, n, b.Kept[0][i])
				}
				seen++
			}
			return nil
		})
		if err != nil || seen != len(items) {
			t.Errorf("in groups of %d, saw %d rows: %v", group, seen, err)
		}
	}
}

func TestEmptyCompressedPagesAreValid(t *testing.T) {
	if page, err := (emptyPages{&parquet.Snappy}).Decode(make([]byte, 4), nil); err != nil || len(page) != 0 {
		t.Errorf("got %v, %v", page, err)
	}
}

// sheetOf returns a workbook of the given rows, once edit has changed it.
func sheetOf(edit func(*excelize.File), rows ...[]any) string {
	book := excelize.NewFile()
	for i, row := range rows {
		must(0, book.SetSheetRow("Sheet1", fmt.Sprint("A", i+1), &row))
	}
	edit(book)
	return must(book.WriteToBuffer()).String()
}

func TestACellIsJudgedByItsNumberFormat(t *testing.T) {
	formatted := func(code string, v float64, from1904 bool) string {
		return sheetOf(func(book *excelize.File) {
			must(0, book.SetWorkbookProps(&excelize.WorkbookPropsOptions{Date1904: &from1904}))
			must(0, book.SetCellStyle("Sheet1", "A2", "A2", must(book.NewStyle(&excelize.Style{CustomNumFmt: &code}))))
		}, []any{"x", "y"}, []any{v, 1})
	}
	for code, want := range map[string]string{
		"mm/yyyy": "'2024-08-04 12:00:00'", `yyyy"年"m"月"`: "'2024-08-04 12:00:00'", "[$-409]mmm": "'2024-08-04 12:00:00'",
		"[h]:mm": "3931934400", "mm:ss.0": "3931934400",
		`0.0 "days"`: "45508.5", `[Red]0\d`: "45508.5", "0.00E+00": "45508.5", "General": "45508.5",
	} {
		expectTable(t, formatted(code, 45508.5, false), Options{}, "x="+want+"|y=1")
	}
	expectTable(t, formatted("d.m.yy", 45508-1462, true), Options{}, "x='2024-08-04'|y=1")
	expectTable(t, formatted("h:mm AM/PM", 0.75, false), Options{}, "x='18:00:00'|y=1")
	if table, _, err := readText(t, formatted("00000", 7, false), Options{}); must(table, err).Columns()[0].Text(0) != "00007" {
		t.Errorf("the code is %s", table.Columns()[0].Text(0))
	}
	// A model that took such cells as numbers still gets numbers.
	like := encoderOf(t, "x,y\n1,2\n3,4\n", "y")
	expectTable(t, formatted("mm/yyyy", 45508, false), Options{Like: like}, "x=45508|y=1")
	expectTable(t, formatted("mm/yyyy", 45508, false), Options{Like: like, Keep: []string{"x"}}, "x=45508|y=1")
	expectTable(t, formatted("[h]:mm", 2.5, false), Options{Like: like, Trained: ofRelease1()}, "x=2.5|y=1")
}

func TestCodesKeepTheirZerosAndHyphens(t *testing.T) {
	like := encoderOf(t, "x,y\n1,2\n3,4\n", "y")
	for code, want := range map[string]string{
		"00000;@": "01234", `00000\-0000`: "00000-1234", `000"-"00"-"0000`: "000-00-1234", "0-0": "123-4", "0": "1234",
	} {
		file := sheetOf(func(book *excelize.File) {
			must(0, book.SetCellStyle("Sheet1", "A2", "B2", must(book.NewStyle(&excelize.Style{CustomNumFmt: &code}))))
		}, []any{"x", "id"}, []any{1234, 1234})
		table, _, err := readText(t, file, Options{Like: like, Categorical: []string{"id"}})
		if c := must(table, err).Columns(); c[0].Number(0) != 1234 || c[1].Text(0) != want {
			t.Errorf("%s: got %s, want the number 1234 and the code %s", code, dump(table), want)
		}
	}
}

// Release 1 took the text that excelize shows if it looked like a date, and else the stored number.
func TestAModelOfRelease1FindsItsDates(t *testing.T) {
	var styles []*excelize.Style
	for id := range shownFormats {
		styles = append(styles, &excelize.Style{NumFmt: id})
	}
	for _, code := range []string{
		"mmm yyyy", "dd.mm.yyyy", `[$-409]mmmm\ d\,\ yyyy;@`, "YYYY-MM-DD HH:MM:SS", "ddd d/m/yy h:mm AM/PM",
	} {
		styles = append(styles, &excelize.Style{CustomNumFmt: &code})
	}
	for _, style := range styles {
		stored, shown := "45508.3125", ""
		if style.NumFmt >= 45 { // a duration
			stored = "0.03125"
		}
		file := sheetOf(func(book *excelize.File) {
			must(0, book.SetCellStyle("Sheet1", "A2", "A2", must(book.NewStyle(style))))
			shown = must(book.GetCellValue("Sheet1", "A2"))
		}, []any{"x", "y"}, []any{must(strconv.ParseFloat(stored, 64)), 1})
		for _, category := range []string{shown, stored, "another"} {
			training := must(dataset.FromRecords([]string{"x"}, [][]string{{category}}))
			like := must(dataset.NewEncoder(training, &dataset.EncoderOptions{Categorical: []string{"x"}}))
			table, notes, err := readText(t, file, Options{Like: like, Trained: ofRelease1()})
			got, known := must(table, err).Columns()[0].Text(0), category != "another"
			if known != (got == category) || known == strings.Contains(notes, "fit it again") {
				t.Errorf("%s, known as %s, is read as %s, with the notes %q", shown, category, got, notes)
			}
		}
	}
}

func TestMergedAndStrayCells(t *testing.T) {
	file := sheetOf(func(book *excelize.File) {
		for _, corners := range [][2]string{{"A1", "C1"}, {"A3", "A4"}, {"B5", "C5"}} {
			must(0, book.MergeCell("Sheet1", corners[0], corners[1]))
		}
		must(0, book.SetCellValue("Sheet1", "XFD2", "note"))
	}, []any{"A title"}, []any{"shop", "u", "v"}, []any{"north", 1, 2}, []any{nil, 3, 4}, []any{"south", 5})
	expectTable(t, file, Options{MaxMemory: 4 << 20}, "shop='north' 'north' 'south'|u=1 3 5|v=2 4 5|note=_ _ _")
}

func TestGraphsWithSeveralLabels(t *testing.T) {
	dir := t.TempDir()
	writeFile(t, dir, "G_graph_indicator.txt", "1\n1\n1\n")
	writeFile(t, dir, "G_node_labels.txt", "1, 2\n2, 1\n1, 2\n")
	writeFile(t, dir, "G_graph_labels.txt", "4, 5\n")
	writeFile(t, dir, "G_A.txt", "1, 2\n")
	table := must(Read(t.Context(), dir, nil))
	nodes := must(structured.Graphs(table, structured.GraphColumn))[0].Labels
	if nodes[0] != nodes[2] || nodes[0] == nodes[1] || !strings.HasSuffix(dump(table), "|label1=4|label=5") {
		t.Errorf("got %s", dump(table))
	}
}

func TestNumbersKeptAsTextMayHaveADecimalComma(t *testing.T) {
	sheet := sheetOf(func(*excelize.File) {}, []any{"x"}, []any{"1,5"}, []any{1.234}, []any{"1,234"})
	expectTable(t, sheet, Options{}, "x=1.5 1.234 1.234")
	expectTable(t, `{"x": "1,234"}`+"\n"+`{"x": 1.234}`, Options{Decimal: "comma"}, "x=1.234 1.234")
	expectTable(t, `{"x": "1.234"}`+"\n"+`{"x": 2.345}`, Options{Decimal: "comma"}, "x=1234 2.345")
}

func TestAfterDecimalCommasALonePointIsRefused(t *testing.T) {
	table, _, err := readText(t, "x;y\n12,30;2\n3;4\n", Options{})
	like := must(dataset.NewEncoder(must(table, err), &dataset.EncoderOptions{Label: "y"}))
	for _, text := range []string{"x\n1.500\n", `{"x": "1.500"}`} {
		table, _, err := readText(t, text, Options{Like: like, Trained: like.Reading()})
		if err == nil {
			_, err = like.Encode(table, nil)
		}
		expectError(t, err, fault.ErrInput, "thousands separator")
	}
}

func TestALatePaddedCodeKeepsItsZeros(t *testing.T) {
	table, _, err := readText(t, "code,y\n"+strings.Repeat("1,2\n", 2*sampleRows)+"001,2\n", Options{})
	if e := must(dataset.NewEncoder(must(table, err), nil)); !slices.Equal(e.Inputs()[0].Categories, []string{"001", "1"}) {
		t.Errorf("got %q", e.Names())
	}
}

func TestTheNoteNamesEveryLevelOfAnIndex(t *testing.T) {
	var file strings.Builder
	index := parquet.KeyValueMetadata("pandas", `{"index_columns": ["A", "B"]}`)
	must(0, parquet.Write(&file, []struct{ Y, A, B float64 }{{1, 2, 3}}, index))
	if notes := expectTable(t, file.String(), Options{}, "A=2|B=3|Y=1"); !strings.Contains(notes, `first: "A", "B"`) {
		t.Errorf("the notes are %q", notes)
	}
}
