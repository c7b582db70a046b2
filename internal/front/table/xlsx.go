package table

import (
	"archive/zip"
	"cmp"
	"context"
	"path"
	"slices"
	"strings"

	"github.com/kernelnet/kernelnet/internal/base/cell"
	"github.com/kernelnet/kernelnet/internal/base/check"
)

// workbook is an open .xlsx file. It is read here, not by a library, so that each
// cell comes with its number format while the sheet streams past.
type workbook struct {
	*builder
	ctx        context.Context
	parts      map[string]*zip.File // by lower-case path
	sheets     []sheetInfo
	strings    []string
	formats    []numberFormat // by style
	from1904   bool
	uncomputed bool // the writer asks for a calculation, and may have put 0 for each result
}

type sheetInfo struct {
	Name  string `xml:"name,attr"`
	State string `xml:"state,attr"`
	ID    string `xml:"id,attr"`
	path  string // empty for a chart
}

func openXLSX(in *input, b *builder) (format, error) {
	book, err := openWorkbook(in, b)
	if err != nil {
		return nil, err
	}
	sheet, err := book.chooseSheet()
	if err != nil {
		return nil, err
	}
	layout, err := book.survey(sheet)
	if err != nil {
		return nil, err
	}
	b.expected, b.exact = float64(layout.rows), true
	w, err := book.openSheet(sheet, layout)
	if err != nil {
		return nil, err
	}
	f, err := openRecords(w, 0, b)
	if err != nil || b.opts.Like == nil || !w.respelled {
		return f, err
	}
	// Only now is it known which cells the model takes as numbers, so start again.
	layout.asNumbers = numberPositions(f.(*records), b)
	if b.opts.Trained.AsStored {
		layout.categories = categoryPositions(f.(*records), b)
	}
	if w, err = book.openSheet(sheet, layout); err != nil {
		return nil, err
	}
	return openRecords(w, 0, b)
}

// numberPositions says where in a record the stored numbers are wanted. A column that is
// only kept for the output is not among them.
func numberPositions(f *records, b *builder) map[int]bool {
	positions := map[int]bool{}
	var names []string
	for _, in := range b.opts.Like.Inputs() {
		names = append(names, in.Name)
	}
	inputs := cell.IndexNames(names)
	_, label := b.opts.Like.Layout()
	for position, j := range f.slots {
		if j >= 0 {
			c := &b.columns[j]
			_, isCode := b.codes.Find(c.name)
			_, isInput := inputs.Find(c.name)
			isLabel := cell.SameName(c.name, label)
			positions[position] = !isCode && (isInput || !c.keep) && (b.opts.Trained.AsStored || !isLabel)
		}
	}
	return positions
}

func openWorkbook(in *input, b *builder) (*workbook, error) {
	data, err := in.randomAccess(b)
	if err != nil {
		return nil, err
	}
	archive, err := zip.NewReader(data, data.Size())
	if err != nil {
		return nil, damaged(b.name, "xlsx", err)
	}
	book, main := &workbook{builder: b, ctx: in.ctx, parts: map[string]*zip.File{}}, ""
	for _, part := range archive.File {
		name := strings.ToLower(strings.ReplaceAll(part.Name, `\`, "/"))
		if book.parts[name] = part; path.Base(name) == "workbook.xml" {
			main = name
		}
	}
	if main == "" {
		return nil, check.Inputf("%s is a zip archive but not an .xlsx workbook; "+
			"unpack it, or save the table as .xlsx, .npy or CSV", b.name)
	}
	var contents struct {
		Properties struct {
			From1904 bool `xml:"date1904,attr"`
		} `xml:"workbookPr"`
		Calculation struct {
			OnLoad bool `xml:"fullCalcOnLoad,attr"`
		} `xml:"calcPr"`
		Sheets []sheetInfo `xml:"sheets>sheet"`
	}
	var links struct {
		All []struct {
			ID     string `xml:"Id,attr"`
			Type   string `xml:"Type,attr"`
			Target string `xml:"Target,attr"`
		} `xml:"Relationship"`
	}
	folder := path.Dir(main)
	if err := cmp.Or(book.decode(main, &contents), book.decode(path.Join(folder, "_rels/workbook.xml.rels"),
		&links)); err != nil {
		return nil, err
	}
	book.sheets, book.from1904, book.uncomputed = contents.Sheets, contents.Properties.From1904, contents.Calculation.OnLoad
	for _, link := range links.All {
		target, absolute := strings.CutPrefix(strings.ToLower(link.Target), "/")
		if !absolute {
			target = path.Join(folder, target)
		}
		switch kind := path.Base(link.Type); {
		case kind == "worksheet":
			if i := slices.IndexFunc(book.sheets, func(s sheetInfo) bool { return s.ID == link.ID }); i >= 0 {
				book.sheets[i].path = target
			}
		case book.parts[target] == nil: // some writers list parts that they leave out
		case kind == "sharedStrings":
			err = book.readStrings(target)
		case kind == "styles":
			err = book.readFormats(target)
		}
		if err != nil {
			return nil, err
		}
	}
	return book, nil
}

func (book *workbook) readStrings(name string) error {
	p, err := book.open(name)
	if err == nil {
		err = book.reserve(2*float64(book.parts[name].UncompressedSize64), "the texts")
	}
	for err == nil {
		var text string
		if _, err = p.nextStart("si"); err == nil {
			text, err = p.text()
			book.strings = append(book.strings, text)
		}
	}
	return unlessEOF(err)
}

// chooseSheet returns the sheet asked for, or the first visible one that holds a table.
func (book *workbook) chooseSheet() (chosen sheetInfo, err error) {
	sheets := slices.DeleteFunc(book.sheets, func(s sheetInfo) bool { return s.path == "" })
	var names []string
	if asked := book.opts.Sheet; asked != "" {
		for _, sheet := range sheets {
			names = append(names, sheet.Name)
		}
		if i, ok := cell.IndexNames(names).Find(asked); ok {
			return sheets[i], nil
		}
		return chosen, check.Inputf("%s has no sheet %s; its sheets are %s",
			book.name, cell.Quote(asked), cell.List(names))
	}
	const enough = 10 // rows, more than a cover sheet has
	most := 0
	for _, sheet := range sheets {
		if sheet.State != "" && sheet.State != "visible" {
			continue
		}
		rows := 0
		w, err := book.openSheet(sheet, &sheetLayout{})
		for err == nil && rows < enough {
			if err = w.readCells(); err == nil {
				rows++
			}
		}
		if unlessEOF(err) != nil {
			return chosen, err
		}
		if rows > 0 {
			names = append(names, sheet.Name)
		}
		if rows > most {
			chosen, most = sheet, rows
		}
	}
	if len(names) == 0 {
		return chosen, noRows(book.name)
	} else if len(names) > 1 {
		book.note("read sheet %s, of %s (--sheet chooses)", cell.Quote(chosen.Name), cell.List(names))
	}
	return chosen, nil
}
