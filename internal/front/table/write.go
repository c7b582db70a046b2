package table

import (
	"bufio"
	"io"
	"strings"

	"codeberg.org/sbinet/npyio"
	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet/internal/base/cell"
)

// Writer writes CSV cell by cell. After a failure it writes nothing more, and
// [Writer.EndRow] and [Writer.Flush] return the error.
type Writer struct {
	Delimiter byte

	out   *bufio.Writer
	raw   bool
	row   []byte
	cells int
}

// NewWriter returns a writer to w. Unless raw, text that a spreadsheet would run
// as a formula is written after an apostrophe.
func NewWriter(w io.Writer, raw bool) *Writer {
	return &Writer{Delimiter: ',', out: bufio.NewWriterSize(w, 64<<10), raw: raw}
}

func (w *Writer) startCell() {
	if w.cells > 0 {
		w.row = append(w.row, w.Delimiter)
	}
	w.cells++
}

// Text adds cells of text to the row.
func (w *Writer) Text(texts ...string) {
	for _, text := range texts {
		w.startCell()
		if !w.raw && isFormula(text) {
			text = "'" + text
		}
		// Quoting ; and tab too stops a spreadsheet that splits on them from
		// finding a formula inside the cell.
		if strings.ContainsAny(text, ",\"\r\n;\t") {
			text = `"` + strings.ReplaceAll(text, `"`, `""`) + `"`
		}
		w.row = append(w.row, text...)
	}
}

func isFormula(text string) bool {
	if text != "" && (text[0] == '\t' || text[0] == '\r') {
		return true
	}
	text = strings.TrimSpace(text)
	if text == "" || !strings.ContainsRune("=+-@", rune(text[0])) || text == "+" || text == "-" {
		return false
	}
	_, number := cell.Number(strings.Replace(text, ",", ".", 1))
	return !number
}

// Numbers adds cells to the row, with the fewest digits that read back exactly.
func (w *Writer) Numbers(values ...float64) {
	for _, v := range values {
		w.startCell()
		w.row = cell.Append(w.row, v)
	}
}

// EndRow finishes the row.
func (w *Writer) EndRow() error {
	if len(w.row) == 0 {
		w.row = append(w.row, `""`...) // readers skip an empty line
	}
	w.row = append(w.row, '\n')
	_, err := w.out.Write(w.row)
	w.row, w.cells = w.row[:0], 0
	return err
}

// Flush writes out the finished rows.
func (w *Writer) Flush() error { return w.out.Flush() }

// WriteNPY writes m as a NumPy array of float64.
func WriteNPY(out io.Writer, m *mat.Dense) error {
	buffered := bufio.NewWriterSize(out, 64<<10)
	if err := npyio.Write(buffered, m); err != nil {
		return err
	}
	return buffered.Flush()
}
