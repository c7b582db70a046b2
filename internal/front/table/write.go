package table

import (
	"bufio"
	"io"
	"strings"

	"codeberg.org/sbinet/npyio"
	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet/internal/base/cell"
)

// Writer spells rows of CSV, cell by cell.
type Writer struct {
	Delimiter byte
	// Raw leaves out the apostrophe before text that a spreadsheet would run as a formula.
	Raw bool
	// Bytes holds the rows so far.
	Bytes []byte

	cells int // of the row in hand
	start int // of that row
}

func (w *Writer) startCell() {
	if w.cells > 0 {
		w.Bytes = append(w.Bytes, w.Delimiter)
	} else {
		w.start = len(w.Bytes)
	}
	w.cells++
}

// Text adds cells of text to the row.
func (w *Writer) Text(texts ...string) {
	for _, text := range texts {
		w.startCell()
		if !w.Raw && isFormula(text) {
			text = "'" + text
		}
		if needsQuotes(text) {
			text = `"` + strings.ReplaceAll(text, `"`, `""`) + `"`
		}
		w.Bytes = append(w.Bytes, text...)
	}
}

// needsQuotes counts ; and tab too, lest a spreadsheet that splits on them find a formula inside the cell.
func needsQuotes(text string) bool {
	for i := range len(text) {
		switch text[i] {
		case ',', '"', '\r', '\n', ';', '\t':
			return true
		}
	}
	return false
}

func isFormula(text string) bool {
	if text != "" && (text[0] == '\t' || text[0] == '\r') {
		return true
	}
	text = strings.TrimSpace(text)
	if text == "" || strings.IndexByte("=+-@", text[0]) < 0 || text == "+" || text == "-" {
		return false
	}
	_, number := cell.Number(strings.Replace(text, ",", ".", 1))
	return !number
}

// Numbers adds cells to the row, with the fewest digits that read back exactly.
func (w *Writer) Numbers(values ...float64) {
	for _, v := range values {
		w.startCell()
		w.Bytes = cell.Append(w.Bytes, v)
	}
}

// EndRow finishes the row.
func (w *Writer) EndRow() {
	if w.cells == 0 || len(w.Bytes) == w.start {
		w.Bytes = append(w.Bytes, `""`...) // readers skip an empty line
	}
	w.Bytes, w.cells = append(w.Bytes, '\n'), 0
}

// WriteNPY writes m as a NumPy array of float64.
func WriteNPY(out io.Writer, m *mat.Dense) error {
	buffered := bufio.NewWriterSize(out, 64<<10)
	if err := npyio.Write(buffered, m); err != nil {
		return err
	}
	return buffered.Flush()
}
