package table

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"math"
	"strings"
	"testing"
	"testing/iotest"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/japanese"
	"golang.org/x/text/encoding/unicode"

	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/fault"
	"github.com/kernelnet/kernelnet/internal/base/cell"
)

// readText reads text as standard input, and returns the notes too.
func readText(t testing.TB, text string, opts Options) (*dataset.Table, string, error) {
	t.Helper()
	var notes strings.Builder
	opts.Stdin = strings.NewReader(text)
	opts.Note = func(note string) { fmt.Fprintln(&notes, note) }
	table, err := Read(t.Context(), "-", &opts)
	return table, notes.String(), err
}

// dump writes a table as "name=cell cell|name=…", with words quoted and _ for missing.
func dump(t *dataset.Table) string {
	var columns []string
	for _, c := range t.Columns() {
		var cells []string
		for i := range t.Len() {
			switch v := c.Number(i); {
			case !math.IsNaN(v):
				cells = append(cells, cell.Format(v))
			case c.Text(i) == "":
				cells = append(cells, "_")
			default:
				cells = append(cells, "'"+c.Text(i)+"'")
			}
		}
		columns = append(columns, c.Name+"="+strings.Join(cells, " "))
	}
	return strings.Join(columns, "|")
}

func expectTable(t *testing.T, text string, opts Options, want string) (notes string) {
	t.Helper()
	table, notes, err := readText(t, text, opts)
	if err != nil {
		t.Errorf("%.200q: %v", text, err)
	} else if got := dump(table); got != want {
		t.Errorf("%.200q:\n got %s\nwant %s", text, got, want)
	}
	return notes
}

func expectError(t *testing.T, err, kind error, parts ...string) {
	t.Helper()
	if !errors.Is(err, kind) {
		t.Errorf("got error %v, want %v with %q", err, kind, parts)
		return
	}
	for _, part := range parts {
		if !strings.Contains(err.Error(), part) {
			t.Errorf("error %q lacks %q", err, part)
		}
	}
}

func encoded(e encoding.Encoding, text string) string {
	out, err := e.NewEncoder().String(text)
	if err != nil {
		panic(err)
	}
	return out
}

func gzipped(text string) string {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	fmt.Fprint(w, text)
	w.Close()
	return out.String()
}

const (
	clean     = "mass,price,tree\n1.5,1200.5,oak\n-2.25,3400,élm\n0.5,,oak\n"
	cleanDump = "mass=1.5 -2.25 0.5|price=1200.5 3400 _|tree='oak' 'élm' 'oak'"
)

func replaced(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(clean) }

var dialects = map[string]string{
	"clean":             clean,
	"semicolons":        replaced(",", ";"),
	"tabs":              replaced(",", "\t"),
	"bars":              replaced(",", "|"),
	"runs of spaces":    "  " + replaced(",,", "  NA ", ",", "   "),
	"tabs and spaces":   replaced(",,", "\t\tNA\t", ",", " \t"),
	"decimal commas":    replaced(",", ";", ".", ","),
	"commas in spaces":  replaced(",,", " NA ", ",", " ", ".", ","),
	"quoted commas":     replaced("1.5", `"1,5"`, "1200.5", `"1200,5"`, "-2.25", `"-2,25"`, "0.5", `"0,5"`),
	"thousands commas":  replaced("1200.5", `"1,200.5"`, "3400", `"3,400"`),
	"thousands points":  replaced("1200.5", "1.200,5", "3400", "3.400", ",", ";", ".", ","),
	"thousands spaces":  replaced("1200.5", "1\u00a0200,5", "3400", "3 400", ",", ";", ".", ","),
	"currency":          replaced("1200.5", `"$1,200.50"`, "3400", "$3400"),
	"percent":           replaced("1.5", "150%", "-2.25", "-225%"),
	"exponents":         replaced("1.5", "1.5E+00", "3400", "34e2"),
	"accounting":        replaced("-2.25", "(2.25)"),
	"typographic":       replaced("-2.25", "−２.２５"),
	"decomposed":        replaced("é", "e\u0301"),
	"BOM":               "\ufeff" + clean,
	"UTF-16":            encoded(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), replaced(",", "\t", "\n", "\r\n")),
	"CR":                replaced("\n", "\r"),
	"CRLF":              replaced("\n", "\r\n"),
	"no last line end":  strings.TrimSpace(clean),
	"all quoted":        strings.TrimSuffix(`"`+replaced(",", `","`, "\n", "\"\n\""), `"`),
	"padded":            replaced(",", " , "),
	"empty rows":        "\n" + replaced("\n", "\n\n  \n,,\n"),
	"trailing comma":    replaced("\n", ",\n"),
	"title":             "Trees, by mass\n\n" + clean,
	"padded title":      "Trees,,\n,,\n" + clean,
	"export details":    "Exported:,Monday,\nBy:,the lab,\n" + clean,
	"group names":       "size,size,kind\n" + clean,
	"comments":          "# a, b, c\n# \"unclosed\n" + replaced("élm\n", "élm\n# more\n"),
	"commented header":  "# " + clean,
	"sep line":          "sep=;\n" + replaced(",", ";"),
	"code fence":        "```csv\n" + clean + "```\n",
	"pandas index":      ",mass,price,tree\n0,1.5,1200.5,oak\n1,-2.25,3400,élm\n2,0.5,,oak\n",
	"R write.table":     "\"mass\" \"price\" \"tree\"\n\"1\" 1.5 1200.5 \"oak\"\n\"2\" -2.25 3400 \"élm\"\n\"3\" 0.5 NA \"oak\"\n",
	"header repeated":   replaced("élm\n", "élm\n\ufeffmass,price,tree\n"),
	"totals":            clean + "Total,4600.5,\n",
	"missing as a mark": replaced(",,", ",?,"),
	"gzip":              gzipped(clean),
}

func TestDialectsGiveTheCleanTable(t *testing.T) {
	for name, text := range dialects {
		t.Run(name, func(t *testing.T) {
			expectTable(t, text, Options{}, cleanDump)
			table, err := Read(t.Context(), "-", &Options{Stdin: iotest.OneByteReader(strings.NewReader(text))})
			if err != nil || dump(table) != cleanDump {
				t.Errorf("read a byte at a time, it differs: %v", err)
			}
		})
	}
}

// Rows below the sample take a faster path, which must read them alike.
func TestLateRowsReadLikeEarlyOnes(t *testing.T) {
	for _, rows := range []string{"1.5,-2e3,a\n-1, 7 ,\n3,,1.0\n4,5x,\"b\"\n", "1,5;1.000;a\n-2;NA;b\n3;4,25;\n5;6;c\n"} {
		header := "u,v,w\n"
		if strings.Contains(rows, ";") {
			header = "u;v;w\n"
		}
		table, _, err := readText(t, header+strings.Repeat(rows, sampleRows), Options{})
		n := must(table, err).Len()
		if early, late := dump(table.Rows([]int{0, 1, 2, 3})), dump(table.Rows([]int{n - 4, n - 3, n - 2, n - 1})); early != late || n != 4*sampleRows {
			t.Errorf("%d rows begin %s and end %s", n, early, late)
		}
	}
}

func TestLateWholeNumbersOfEveryLength(t *testing.T) {
	var text strings.Builder
	const rows = 12_000
	for i := range rows {
		fmt.Fprintf(&text, "%d,%d,%d\n", i, i%7, i)
	}
	table, _, err := readText(t, "u,v,w\n"+text.String(), Options{})
	columns := must(table, err).Columns()
	for i := range rows {
		if u, v := columns[0].Number(i), columns[1].Number(i); u != float64(i) || v != float64(i%7) {
			t.Fatalf("row %d was read as %v, %v", i, u, v)
		}
	}
}

func TestNumericMissingMarksMatchByValue(t *testing.T) {
	expectTable(t, "a,b\n-999.0,1.5\n2,-999\n-99,-9.99e2\n", Options{Missing: []string{"-999"}}, "a=_ 2 -99|b=1.5 _ _")
}

func TestLayouts(t *testing.T) {
	for _, test := range [][2]string{
		{"1,2,a\n3,4,b\n", "x1=1 3|x2=2 4|x3='a' 'b'"},
		{"1,5;2,5\n3,5;4\n", "x1=1.5 3.5|x2=2.5 4"},
		{",,5\n1,2,3\n4,5,6\n", "x1=_ 1 4|x2=_ 2 5|x3=5 3 6"},
		{"low,big,no\nlow,small,yes\nhigh,big,no\n", "x1='low' 'low' 'high'|x2='big' 'small' 'big'|x3='no' 'yes' 'no'"},
		{"size,ok\nbig,no\nsmall,no\n", "size='big' 'small'|ok='no' 'no'"},
		{"0,1,2\n0.5,0.25,1\n1.5,2.5,0\n", "0=0.5 1.5|1=0.25 2.5|2=1 0"},
		{"400,402,404,class\n1,2,3,0\n4,5,6,1\n", "400=1 4|402=2 5|404=3 6|class=0 1"},
		{"city\nNew York\nOslo\nSan Jose\n", "city='New York' 'Oslo' 'San Jose'"},
		{"x\n1\n\"\"\n3\n", "x=1 _ 3"},
		{"7\n", "x1=7"},
		{"# of rooms,v\n1,2\n", "# of rooms=1|v=2"},
		{"a b,c d\n1 2,3 4\n", "a b='1 2'|c d='3 4'"},
		{"a,b\n1,\"x\t\n\ty\"\n", "a=1|b='x\t\n\ty'"},
		{"1, 2\n5, 3\n", "x1=1 5|x2=2 3"},
		{"5+,a\n5+,b\n2,a\n3,b\n4,b\n", "x1='5+' '5+' 2 3 4|x2='a' 'b' 'a' 'b' 'b'"},
		{"a,a,a\n1,2,3\n", "a=1|a.1=2|a.2=3"},
		{"#,v\n1,2\n", "#=1|v=2"},
		{"hue,v\n#ff0000,2\n#00ff00,3\n", "hue='#ff0000' '#00ff00'|v=2 3"},
		{"a,b\n1,\"x,\"\"y\"\"\r\nz\"\n2,5\" disk\n", "a=1 2|b='x,\"y\"\nz' '5\" disk'"},
		{"a,tags\n1,x;y\n2,z;w\n", "a=1 2|tags='x;y' 'z;w'"},
		{"room\tv\nHall 5\t1\nHall 6\t2\n", "room='Hall 5' 'Hall 6'|v=1 2"},
		{"when,v\n2024-01-02 10:30,1\n2024-01-03 11:30,2\n", "when='2024-01-02 10:30' '2024-01-03 11:30'|v=1 2"},
		{"firm,v\nTotal,1\nShell,2\nTotal,3\n", "firm='Total' 'Shell' 'Total'|v=1 2 3"},
		{"a,b\n1.234,0x10\n2.345,1_000\n", "a=1.234 2.345|b='0x10' '1_000'"},
		{"a;b\n1.234;0,5\n2.345;1\n", "a=1234 2345|b=0.5 1"},
		{"a,b\n$5,1\n€6,2\n", "a=5 '€6'|b=1 2"},
		{"# x y\n1 2\n3 4\n", "x=1 3|y=2 4"},
	} {
		expectTable(t, test[0], Options{}, test[1])
	}
}

func TestAmbiguityNamesTheFlagThatSettlesIt(t *testing.T) {
	for _, test := range []struct {
		text, flag string
		opts       Options
		want       string
	}{
		{"a;b\n1.234;1\n2.345;2\n", "--decimal", Options{Decimal: "comma"}, "a=1234 2345|b=1 2"},
		{"a\tb\n1,234\t1\n2,345\t2\n", "--decimal", Options{Decimal: "point"}, "a=1234 2345|b=1 2"},
		{"mass\n1,5\n2,5\n3,25\n", "--decimal comma", Options{Decimal: "comma"}, "mass=1.5 2.5 3.25"},
		{"Trees\n1,2,3\n4,5,6\n", "--skip 1", Options{Skip: 1}, "x1=1 4|x2=2 5|x3=3 6"},
		{"a,b\nc,d\n1,2\n3,4\n", "--skip 1", Options{Skip: 1}, "c=1 3|d=2 4"},
		{"1,oops,3\n4,5,6\n7,8,9\n", "--header", Options{Header: "no"}, "x1=1 4 7|x2='oops' 5 8|x3=3 6 9"},
		{"land,2019,2020\na,1,2\nb,3,4\nc,5,6\nd,7,8\n", "--header", Options{Header: "yes"}, "land='a' 'b' 'c' 'd'|2019=1 3 5 7|2020=2 4 6 8"},
	} {
		_, _, err := readText(t, test.text, Options{})
		expectError(t, err, fault.ErrInput, test.flag, "line")
		expectTable(t, test.text, test.opts, test.want)
	}
}

func TestBadFilesNameTheCause(t *testing.T) {
	long := "a,b\n" + strings.Repeat("1,2\n", 2*sampleRows)
	for text, want := range map[string]string{
		"":                                  "no rows",
		"a,b\n":                             "no rows",
		"a,b,c\n1,2,3\n4,5\n6,7,8\n":        "line 3 has 2 cells but line 1 has 3",
		"a,b\n1,2\n3,4,5\n6,7\n":            "line 3 has 3 cells",
		"a,b\n1,2,3\n4,5,6\n":               "line 1",
		"id,a\n1,0.5,7\n2,1.5,8\n3,2.5,9\n": "line 2 has 3 cells",
		"@relation r\n@ATTRIBUTE a real\n@data\n1\n": "ARFF",
		long + "3\n":                    "line 2002 has 1 cell",
		"a,b\n1,\"x\n2,y\n":             "line 2: a quoted cell is not closed",
		"a,b\n1,\"x\n2,\"y\"\n3,z\n":    "line 2: a quoted cell is not closed",
		gzipped(long)[:40]:              "truncated gzip",
		`[{"a": 1, "b": 2}]`:            "JSON",
		"\xd0\xcf\x11\xe0\xa1\xb1":      "old or password-protected Excel",
		"PK\x03\x04 and nothing else":   "damaged",
		"PAR1\x15 and nothing else":     "damaged",
		"\x93NUMPY\x01\x00\x02\x00abcd": "damaged",
	} {
		_, _, err := readText(t, text, Options{})
		expectError(t, err, fault.ErrInput, "standard input", want)
	}
	for _, opts := range []Options{{Format: "doc"}, {Delimiter: "::"}, {Decimal: "x"}, {Header: "1st"}, {Encoding: "morse"}, {Skip: -1}} {
		_, _, err := readText(t, clean, opts)
		expectError(t, err, fault.ErrOption, "--")
	}
}

func TestGuessesAreNoted(t *testing.T) {
	for name, want := range map[string]string{
		"clean": "", "title": "skipped 2 lines", "decimal commas": "decimal comma",
		"pandas index": "row index", "totals": "line 5", "empty rows": "empty rows", "header repeated": "line 4",
	} {
		if _, notes, _ := readText(t, dialects[name], Options{}); !strings.Contains(notes, want) || want == "" && notes != "" {
			t.Errorf("%s: the notes are %q, want %q", name, notes, want)
		}
	}
}

func TestOtherEncodingsMustBeNamed(t *testing.T) {
	for name, test := range map[string]struct {
		charset    encoding.Encoding
		word, flag string
	}{
		"windows-1252": {charmap.Windows1252, "élm", "line 3 is not UTF-8 text; give the file's encoding, such as --encoding windows-1252"},
		"windows-1251": {charmap.Windows1251, "вяз", "windows-1251"},
		"shift_jis":    {japanese.ShiftJIS, "楡", "shift_jis"},
		"utf-16be":     {unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM), "elm", "--encoding utf-16be"},
		"utf-16le":     {unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM), "elm", "--encoding utf-16le"},
	} {
		text := encoded(test.charset, replaced("élm", test.word))
		_, _, err := readText(t, text, Options{})
		expectError(t, err, fault.ErrInput, test.flag)
		expectTable(t, text, Options{Encoding: name}, strings.Replace(cleanDump, "élm", test.word, 1))
	}
	expectTable(t, "\ufeff"+clean, Options{Encoding: "windows-1252"}, cleanDump)
	_, _, err := readText(t, "x,y\n\xc4\xc1,2\n", Options{Trained: dataset.Reading{Encoding: "koi8-r"}})
	expectError(t, err, fault.ErrInput, "--encoding koi8-r")
	_, _, err = readText(t, "x,y\n\x81,2\n", Options{Encoding: "shift_jis"})
	expectError(t, err, fault.ErrInput, "line 2 is not shift_jis text")
}
