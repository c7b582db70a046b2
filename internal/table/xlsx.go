package table

import (
	"archive/zip"
	"cmp"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/xuri/excelize/v2"

	"github.com/kernelnet/kernelnet/internal/base/cell"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/memory"
)

// worksheet reads a sheet twice over: stored values keep every digit, and only
// the values as shown tell dates and truth values from numbers.
type worksheet struct {
	name          string
	stored, shown *excelize.Rows
	usesShown     bool
	line, skip    int
}

func openXLSX(in *input, b *builder) (format, error) {
	data, err := in.randomAccess(b.opts.MaxMemory)
	if err != nil {
		return nil, err
	}
	if err := checkWorkbook(data, b); err != nil {
		return nil, err
	}
	// With both limits alike, no part is unpacked to a temporary file.
	book, err := excelize.OpenReader(data, excelize.Options{
		UnzipSizeLimit: int64(b.limit), UnzipXMLSizeLimit: int64(b.limit),
		ShortDatePattern: "yyyy-mm-dd", LongDatePattern: "yyyy-mm-dd",
	})
	if err != nil {
		return nil, damaged(b.name, "xlsx", err)
	}
	in.closers = append(in.closers, func() { book.Close() })
	sheet, err := chooseSheet(book, b)
	if err != nil {
		return nil, err
	}
	w, err := openSheet(book, sheet, b.name)
	if err != nil {
		return nil, err
	}
	w.skip = b.opts.Skip
	return openRecords(w, 0, b)
}

// checkWorkbook checks the archive's kind and unpacked size, and each part's
// checksum, since the library takes a damaged sheet for a short one.
func checkWorkbook(data *io.SectionReader, b *builder) error {
	archive, err := zip.NewReader(data, data.Size())
	if err != nil {
		return damaged(b.name, "xlsx", err)
	}
	if !slices.ContainsFunc(archive.File, func(f *zip.File) bool { return strings.HasSuffix(strings.ToLower(f.Name), "workbook.xml") }) {
		return check.Inputf("%s is a zip archive but not an .xlsx workbook; unpack it, or save the table as .xlsx, .npy or CSV", b.name)
	}
	need := float64(data.Size())
	for _, part := range archive.File {
		need += 3 * float64(part.UncompressedSize64)
	}
	if err := memory.Check(need, int64(b.limit), "unpacking "+b.name, "save the sheet as CSV, or raise --max-memory"); err != nil {
		return err
	}
	for _, part := range archive.File {
		r, err := part.Open()
		if err == nil {
			_, err = io.CopyN(io.Discard, r, int64(part.UncompressedSize64)+1)
			r.Close()
		}
		if !errors.Is(err, io.EOF) {
			return damaged(b.name, "xlsx", err)
		}
	}
	return nil
}

// chooseSheet returns the sheet asked for, or the first visible one that holds a table.
func chooseSheet(book *excelize.File, b *builder) (string, error) {
	sheets := book.GetSheetList()
	if b.opts.Sheet != "" {
		if !hasName(sheets, b.opts.Sheet) {
			return "", check.Inputf("%s has no sheet %s; its sheets are %s", b.name, cell.Quote(b.opts.Sheet), cell.List(sheets))
		}
		return b.opts.Sheet, nil
	}
	const enough = 10 // rows, more than a cover sheet has
	var filled []string
	chosen, most := "", 0
	for _, sheet := range sheets {
		if visible, _ := book.GetSheetVisible(sheet); !visible {
			continue
		}
		w, err := openSheet(book, sheet, b.name)
		if err != nil {
			continue // a chart
		}
		rows := 0
		for ; rows < enough; rows++ {
			if _, err := w.next(); errors.Is(err, io.EOF) {
				break
			} else if err != nil {
				return "", err
			}
		}
		if rows > 0 {
			filled = append(filled, sheet)
		}
		if rows > most {
			chosen, most = sheet, rows
		}
	}
	if len(filled) == 0 {
		return "", noRows(b.name)
	} else if len(filled) > 1 {
		b.note("read sheet %s, of %s (--sheet chooses)", cell.Quote(chosen), cell.List(filled))
	}
	return chosen, nil
}

func openSheet(book *excelize.File, sheet, name string) (*worksheet, error) {
	stored, err := book.Rows(sheet)
	shown, again := book.Rows(sheet)
	if err = cmp.Or(err, again); err != nil {
		return nil, damaged(name, "xlsx", err)
	}
	return &worksheet{name: name, stored: stored, shown: shown}, nil
}

func (w *worksheet) next() (record, error) {
	for previous := w.line; w.stored.Next(); {
		w.line++
		values, err := w.stored.Columns(excelize.Options{RawCellValue: true})
		if err == nil && (w.usesShown || w.line <= sampleRows) && w.shown.Next() {
			err = w.preferShown(values)
		}
		if err != nil {
			return record{}, damaged(w.name, "xlsx", err)
		}
		if r := (row{values, origin{line: w.line, afterGap: w.line > previous+1}}).record(); w.line > w.skip && !blank(r.cells) {
			return r, nil
		}
	}
	if err := w.stored.Error(); err != nil {
		return record{}, damaged(w.name, "xlsx", err)
	}
	return record{}, io.EOF
}

func (w *worksheet) preferShown(values []string) error {
	shown, err := w.shown.Columns()
	for j, text := range shown[:min(len(shown), len(values))] {
		if text != values[j] && (text == "TRUE" || text == "FALSE" || cell.IsDate(text)) {
			values[j], w.usesShown = text, true
		}
	}
	return err
}
