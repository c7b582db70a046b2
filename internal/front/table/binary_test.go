package table

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go"
	"github.com/xuri/excelize/v2"
	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet/fault"
)

// npyFile builds a file as NumPy's format description lays it out.
func npyFile(dtype string, fortran bool, shape string, elements any) string {
	order := binary.ByteOrder(binary.LittleEndian)
	if dtype[0] == '>' {
		order = binary.BigEndian
	}
	header := fmt.Sprintf("{'descr': '%s', 'fortran_order': %s, 'shape': %s, }\n", dtype, map[bool]string{true: "True", false: "False"}[fortran], shape)
	file := binary.LittleEndian.AppendUint16([]byte("\x93NUMPY\x01\x00"), uint16(len(header)))
	return string(must(binary.Append(append(file, header...), order, elements)))
}

func TestNPY(t *testing.T) {
	var written bytes.Buffer
	must(0, WriteNPY(&written, mat.NewDense(2, 3, []float64{1, 2, 9, 0.1, -4, 9}).Slice(0, 2, 0, 2).(*mat.Dense)))
	for file, want := range map[string]string{
		written.String(): "x1=1 0.1|x2=2 -4",
		npyFile("<f4", true, "(3, 2)", []float32{1, 2, 3, 4, 5, 6.5}):   "x1=1 2 3|x2=4 5 6.5",
		npyFile(">i2", false, "(2,)", []int16{-300, 7}):                 "x1=-300 7",
		npyFile("|u1", false, "(1, 2, 2)", []uint8{1, 2, 3, 255}):       "x1=1|x2=2|x3=3|x4=255",
		npyFile("<f2", false, "(3,)", []uint16{0x3c00, 0xc100, 0x7e00}): "x1=1 -2.5 _",
		npyFile("<U2", false, "(2,)", []rune{'é', 0, 'a', 'b'}):         "x1='é' 'ab'",
	} {
		expectTable(t, file, Options{}, want)
		if got := dump(must(Read(t.Context(), writeFile(t, t.TempDir(), "a.npy", file), nil))); got != want {
			t.Errorf("from a file, got %s; want %s", got, want)
		}
	}
	_, _, err := readText(t, npyFile("<f8", false, "(3,)", []float64{1, 2}), Options{})
	expectError(t, err, fault.ErrInput, "truncated")
	_, _, err = readText(t, npyFile("|O", false, "(3,)", []byte{1}), Options{})
	expectError(t, err, fault.ErrInput, "array of type")
	_, _, err = readText(t, npyFile("<f8", false, "(9999999999, 99)", []byte{1}), Options{MaxMemory: 1 << 30})
	expectError(t, err, fault.ErrMemory, "9999999999 rows")
}

func parquetSample() string {
	type sale struct {
		Mass  *float32  `parquet:"mass,optional"`
		Price int64     `parquet:"price,decimal(2:10)"`
		Count uint32    `parquet:"count"`
		Tags  []string  `parquet:"tags,list"`
		When  time.Time `parquet:"when,timestamp(millisecond)"`
		Sold  bool      `parquet:"sold"`
		Tree  string    `parquet:"tree,dict"`
	}
	when := time.Date(2024, 1, 2, 3, 4, 5, 0, time.UTC)
	var out bytes.Buffer
	must(0, parquet.Write(&out, []sale{
		{new(float32(1.5)), -1234, 4e9, []string{"a", "b"}, when, true, "oak"},
		{nil, 5, 1, nil, when, false, "élm"},
	}, parquet.MaxRowsPerRowGroup(1)))
	return out.String()
}

func TestParquet(t *testing.T) {
	file := parquetSample()
	notes := expectTable(t, file, Options{}, "mass=1.5 _|price=-12.34 0.05|count=4000000000 1|when='2024-01-02 03:04:05+00:00' '2024-01-02 03:04:05+00:00'|sold='true' 'false'|tree='oak' 'élm'")
	if !strings.Contains(notes, `"tags"`) {
		t.Errorf("the notes are %q", notes)
	}
	_, _, err := readText(t, file[:len(file)-20], Options{})
	expectError(t, err, fault.ErrInput, "truncated parquet")
}

func TestParquetTextSurvivesPageChanges(t *testing.T) {
	type item struct{ Name string }
	var items []item
	for i := range 5000 {
		items = append(items, item{fmt.Sprint("n", i)})
	}
	var out bytes.Buffer
	must(0, parquet.Write(&out, items, parquet.PageBufferSize(500), parquet.Compression(&parquet.Snappy)))
	for i, text := range must(Read(t.Context(), "-", &Options{Stdin: &out})).Columns()[0].Texts {
		if text != items[i].Name {
			t.Fatalf("row %d is %q", i, text)
		}
	}
}

func TestXLSX(t *testing.T) {
	book := excelize.NewFile()
	must(book.NewSheet("Trees"))
	must(book.NewSheet("Other"))
	day := time.Date(2024, 1, 2, 0, 0, 0, 0, time.UTC)
	for at, row := range map[string][]any{
		"B1": {"A title"}, "B3": {"mass", "day", "sold", "tree"}, "B4": {1234.56789, day, true, "oak"}, "B6": {1.234, day, false},
	} {
		must(0, book.SetSheetRow("Trees", at, &row))
	}
	must(0, book.SetCellStyle("Trees", "B4", "B6", must(book.NewStyle(&excelize.Style{NumFmt: 3})))) // shown as 1,235
	must(0, book.SetCellStyle("Trees", "C4", "C6", must(book.NewStyle(&excelize.Style{NumFmt: 14}))))
	must(0, book.SetSheetCol("Other", "A1", &[]any{"v", 7}))
	file := must(book.WriteToBuffer()).String()

	notes := expectTable(t, file, Options{}, "mass=1234.56789 1.234|day='2024-01-02' '2024-01-02'|sold='TRUE' 'FALSE'|tree='oak' _")
	if !strings.Contains(notes, "--sheet") {
		t.Errorf("the notes are %q", notes)
	}
	expectTable(t, file, Options{Sheet: "Other"}, "v=7")
	_, _, err := readText(t, file, Options{Sheet: "Absent"})
	expectError(t, err, fault.ErrInput, `"Trees"`)
	_, _, err = readText(t, file, Options{MaxMemory: int64(2 * len(file))})
	expectError(t, err, fault.ErrMemory, "--max-memory")
}
