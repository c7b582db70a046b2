package dataset

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet/fault"
	"github.com/kernelnet/kernelnet/internal/base/cell"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/memory"
	"github.com/kernelnet/kernelnet/internal/base/sparse"
)

// value is one cell, as a [Column] holds it.
type value struct {
	text   string
	number float64
	unread *Reading // how to read the text as a number, if no reader has tried
}

// String returns the cell as it was spelled, or "" if it is missing.
func (v value) String() string {
	if v.text != "" || math.IsNaN(v.number) {
		return v.text
	}
	return cell.Format(v.number)
}

func (v value) isBlank() bool { return math.IsNaN(v.number) && cell.IsMissingNumber(v.text) }

// spelledNumber reads the text of v as a number.
func (v value) spelledNumber() (x float64, ok bool) {
	if v.unread != nil {
		x, _, ok = v.unread.number(v.text)
	} else {
		x, ok = cell.Number(v.text)
	}
	if !ok {
		return truthOf(v.text)
	}
	return x, true
}

// outcome is what an encoding made of a cell.
type outcome int

const (
	known   outcome = iota
	missing         // and filled
	blank           // missing, and told apart
	beyond          // some entries lie past a sparse input's last column
	unseen
	farOut    // of the training range
	notNumber // this and those below are errors
	notDate
	otherOrder // a date, but not in the order that is known
	otherZone  // an instant whose hour on the clock of training is not known
	rounded    // a long code that has been through a float
	notPairs
	notExposure
	tooLarge
)

// Encode returns one row of numbers for each row of t. Columns are matched by
// name, and extra ones ignored. Filled cells are counted in warnings, unless it is nil.
func (e *Encoder) Encode(t *Table, warnings *Warnings) (*mat.Dense, error) {
	return e.encodeDense(new([]float64), t, 1, warnings)
}

// EncodeIn is [Encoder.EncodeSparse] if e [Encoder.IsSparse], and otherwise [Encoder.Encode], on several
// threads. A dense matrix is held in storage, which grows if need be, and is valid until that is used again.
func (e *Encoder) EncodeIn(storage *[]float64, t *Table, threads int, warnings *Warnings) (mat.Matrix, error) {
	if e.sparse {
		return e.encodeSparse(t, threads, warnings)
	}
	x, err := e.encodeDense(storage, t, threads, warnings)
	if err != nil {
		return nil, err
	}
	return x, nil
}

func (e *Encoder) encodeDense(storage *[]float64, t *Table, threads int, warnings *Warnings) (*mat.Dense, error) {
	if t == nil || t.n == 0 {
		return nil, errNoRows
	}
	columns, err := e.match(t)
	if err != nil {
		return nil, err
	}
	what := fmt.Sprintf("encoding %d rows as %d columns", t.n, e.width)
	budget := memory.NewBudget(e.maxMemory, memory.Floats(t.n, len(t.columns)))
	if err := budget.Check(memory.Floats(t.n, e.width), what, encodeRemedy); err != nil {
		return nil, err
	}
	if t.sparse != nil {
		x, err := e.encodeSparse(t, threads, warnings)
		if err != nil {
			return nil, err
		}
		return dense.Mat(x.(*sparse.Matrix).Dense(storage, 0, t.n)), nil
	}
	x, encoder := dense.Resize(storage, t.n, e.width), tableEncoder{e, t, columns, e.inputsFor(t, columns, warnings)}
	if err := encoder.encode(x, threads, warnings); err != nil {
		return nil, err
	}
	return dense.Mat(x), nil
}

var encodeRemedy = check.Notef("use fewer rows, leave columns out with %s, or raise %s",
	optionIgnore, check.Option("MaxMemory"))

// cellOf returns a cell of the stored column c of t, read as the training table was.
func (e *Encoder) cellOf(t *Table, c Column, row int) value {
	v := c.value(t.at(row))
	if !t.settled && v.text != "" {
		v.unread = &e.reading
		if t.parsed && e.reading.hasDecimalCommas() { // 1.234 was taken to have a decimal point
			v.number = math.NaN()
		}
	} else if e.reading.Decimal == "either" && mayGroup(v.text) { // if the table has left it open, so it stays
		v.unread = &e.reading
	}
	if e.marks.texts != nil {
		return e.unmarked(v)
	}
	return v
}

// report counts a doubtful cell of column c of t, or returns the error of a bad one.
func (w *Warnings) report(t *Table, c Column, row, input int, name string, v value, result outcome) error {
	if result >= notNumber {
		return refusal(t.Locate(row), c.Name, v, result, tableRemedy)
	}
	w.add(row, input, name, v, result)
	return nil
}

// inputsFor returns the inputs, with the order of dates that t states or, where
// training had none, that its cells settle.
func (e *Encoder) inputsFor(t *Table, columns []Column, warnings *Warnings) []input {
	inputs := slices.Clone(e.inputs)
	for k, in := range inputs {
		if d, ok := in.encoding.(*date); ok {
			ordered := *d
			if ordered.order = cmp.Or(cell.Order(t.reading.DateOrder), d.order); ordered.order == cell.Unsettled {
				ordered.order = warnings.orderOf(t, columns[k])
			}
			inputs[k].encoding = &ordered
		}
	}
	return inputs
}

// orderOf returns the order that the stored column c of t settles, or that earlier batches did.
func (w *Warnings) orderOf(t *Table, c Column) cell.Order {
	needed := false
	for i := 0; c.Texts != nil && i < t.n && !needed; i++ {
		text := c.Texts[t.at(i)]
		needed = (len(text) < 4 || !cell.AllDigits(text[:4])) && !cell.IsMissing(text)
	}
	if !needed {
		return cell.Unsettled
	} else if w != nil && w.orders[c.Name] != cell.Unsettled {
		return w.orders[c.Name]
	}
	whole, s := *t, dateSums{hasDay: true}
	whole.n, whole.rows = len(c.Texts), nil
	_ = s.add(&whole, c) // encoding reports a bad cell
	order, _ := s.settle()
	if w != nil {
		if w.orders == nil {
			w.orders = map[string]cell.Order{}
		}
		w.orders[c.Name] = order
	}
	return order
}

// unmarked returns v, or a missing cell if that is what v stood for in training.
func (e *Encoder) unmarked(v value) value {
	read := v
	if math.IsNaN(v.number) && v.unread != nil && e.marks.numbers != nil {
		if x, _, ok := v.unread.number(v.text); ok {
			read.number = x
		}
	}
	if e.marks.cover(read) {
		return value{number: math.NaN()}
	}
	return v
}

// match returns the stored column of t for each input.
func (e *Encoder) match(t *Table) ([]Column, error) {
	columns := make([]Column, len(e.inputs))
	var lacking []string
	for k, in := range e.inputs {
		if j, ok := t.byName.Find(in.Name); ok && e.means(t.columns[j].Name, in.Name) {
			if columns[k] = t.columns[j]; t.isSparse(columns[k].Name) && in.Kind != Sparse {
				return nil, check.Inputf("column %s of %s is sparse, but was not in training; give it as it was then",
					check.Column(in.Name), t.title())
			}
		} else {
			lacking = append(lacking, in.Name)
		}
	}
	if lacking != nil {
		return nil, check.Inputf("%s lacks %s that the model needs: %s; its columns are %s",
			t.title(), cell.Count(len(lacking), "column"), cell.List(lacking), cell.List(t.Names()))
	}
	return columns, nil
}

// means reports whether a given name stands for a column of the training table,
// which may have had another whose name differs only in case.
func (e *Encoder) means(given, column string) bool {
	if given == column {
		return true
	}
	j, ok := e.byName.Find(given)
	return ok && e.layout[j] == column
}

const (
	tableRemedy  = "the column was numeric in training, so correct the cell or leave it empty"
	recordRemedy = "write it like 1234.5, with a decimal point, or leave it empty"
)

// refusal is the error for a cell that cannot be encoded.
func refusal(place fault.Place, column string, v value, result outcome, remedy string) error {
	switch {
	case result == notNumber && cell.MarksOf(v.text) == cell.Ambiguous:
		return check.Inputf("%s, column %s: %s could hold a decimal mark or a thousands separator; "+
			"write it like 1234 or, with a decimal point, like 1.2340", place, check.Column(column), cell.Quote(v.text))
	case result == notNumber:
		return strayWord(place, column, v.text, remedy)
	case result == notDate:
		return strayDate(place, column, v, check.Notef("write it like 2024-01-31, leave it empty, or mark such cells with %s", optionMissing))
	case result == otherOrder:
		return check.Inputf("%s, column %s: the order of day and month in %s is not known, or is not that of the other dates or of training; "+
			"give it with %s (dmy, mdy or ymd), or write the date like 2024-01-31", place, check.Column(column), cell.Quote(v.text), optionDateOrder)
	case result == otherZone:
		return check.Inputf("%s, column %s: %s is in another zone than the training dates, which do not show whether theirs has summer time; "+
			"write it in their local time", place, check.Column(column), cell.Quote(v.String()))
	case result == rounded:
		return check.Inputf("%s, column %s: the code %s has been rounded to a floating-point number; give it as text or as an integer",
			place, check.Column(column), cell.Quote(v.String()))
	case result == notPairs:
		return check.Inputf("%s, column %s: %s is not a sparse row; write pairs such as 3:0.5 17:1, "+
			"with finite values and each of the model's indices at most once",
			place, check.Column(column), cell.Quote(v.String()))
	case result == notExposure:
		if _, ok := v.spelledNumber(); !ok && math.IsNaN(v.number) && !cell.IsMissingNumber(v.text) {
			return strayWord(place, column, v.text, "it is the exposure, so write a number above 0, like 0.5")
		}
		return check.Inputf("%s, column %s: the exposure is %s; give a number above 0, or leave the row out",
			place, check.Column(column), cmp.Or(fmt.Sprintf("%.60s", v), "missing"))
	case math.IsNaN(v.number):
		return unusable(place, column, v.text)
	}
	return unusable(place, column, cell.Format(v.number))
}

func strayWord(place fault.Place, column, word string, remedy any) error {
	return check.Inputf("%s, column %s: %s is not a number; %s", place, check.Column(column), cell.Quote(word), remedy)
}

func strayDate(place fault.Place, column string, v value, remedy any) error {
	return check.Inputf("%s, column %s: %s is not a date or a time like the others; %s", place, check.Column(column), cell.Quote(v.String()), remedy)
}

func unusable(place fault.Place, column, number string) error {
	return check.Inputf("%s, column %s: %.60s cannot be used; replace it with a finite number below 1e150 in size, "+
		"or leave the cell empty", place, check.Column(column), number)
}
