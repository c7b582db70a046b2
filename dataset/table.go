// Package dataset turns tables of numbers and text into the matrices and labels
// that the methods take, and holds a few data sets to try them on.
//
// A [Table] holds named columns. [Table.Target] reads one as classes or numbers.
// An [Encoder], learned from training rows, turns the others into a matrix, which
// is sparse for free text and for a table from [FromSparse].
package dataset

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet/fault"
	"github.com/kernelnet/kernelnet/internal/base/cell"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/dense"
)

// Column is a named sequence of cells. A numeric column sets Numbers and a text
// column sets Texts. A column may set both: Texts then holds its words, and the
// spelling of any numbers whose spelling matters.
type Column struct {
	Name    string
	Numbers []float64 // NaN where the cell is missing or a word
	Texts   []string  // empty where the cell is missing or a plain number
	// Marks counts the missing cells that were spelled as a word, such as NA, which among classes may be one.
	Marks map[string]int
}

func (c *Column) countMark(text string, cells int) {
	if cell.MayBeClass(text) {
		if c.Marks == nil {
			c.Marks = map[string]int{}
		}
		c.Marks[text] += cells
	}
}

// Number returns the value of cell i, or NaN if it is missing or a word.
func (c Column) Number(i int) float64 {
	if c.Numbers == nil {
		return math.NaN()
	}
	return c.Numbers[i]
}

// Text returns cell i as it was spelled, or "" if it is missing.
func (c Column) Text(i int) string { return c.value(i).String() }

func (c Column) value(i int) value {
	if c.Texts == nil {
		return value{number: c.Number(i)}
	}
	return value{text: c.Texts[i], number: c.Number(i)}
}

func (c Column) isWord(i int) bool {
	return c.Texts != nil && c.Texts[i] != "" && math.IsNaN(c.Number(i))
}

// isAbsent reports whether c stands for a column that its table lacks.
func (c Column) isAbsent() bool { return c.Numbers == nil && c.Texts == nil }

func (c Column) isMissing(i int) bool { return math.IsNaN(c.Number(i)) && !c.isWord(i) }

// Table is an immutable set of columns of equal length, safe for concurrent use.
type Table struct {
	columns []Column
	sparse  *sparseColumn // the cells of the first column, if it is sparse
	byName  cell.Names
	n       int
	rows    []int // of the columns' cells; nil for all of them
	source  string
	lines   []int
	origins []origin // in place of source, if the rows were joined
	reading Reading
	parsed  bool // by FromRecords, so that the texts are the source of the numbers
	settled bool // the decimal mark was known when the cells were read
}

// New returns a table that shares the storage of the columns.
func New(columns ...Column) (*Table, error) {
	if len(columns) == 0 {
		return nil, check.Inputf("the table has no columns; give it at least one")
	}
	t := &Table{columns: slices.Clone(columns)}
	t.byName = cell.IndexNames(t.Names())
	t.n = max(len(columns[0].Numbers), len(columns[0].Texts))
	for j, c := range columns {
		if first, _ := t.byName.Find(c.Name); first != j {
			return nil, check.Inputf("columns %d and %d are both named %s; rename one",
				first+1, j+1, cell.Quote(c.Name))
		}
		uneven := c.Numbers != nil && c.Texts != nil && len(c.Numbers) != len(c.Texts)
		if uneven || max(len(c.Numbers), len(c.Texts)) != t.n {
			return nil, check.Inputf("column %s does not have %s like the first; give every column one cell a row",
				check.Column(c.Name), cell.Count(t.n, "cell"))
		}
	}
	return t, nil
}

// FromMatrix copies x into a table, where NaN is a missing cell. If names is
// nil, the columns are named x1, x2, ….
func FromMatrix(x mat.Matrix, names []string) (*Table, error) {
	if d, ok := x.(*mat.Dense); x == nil || ok && d == nil {
		return nil, check.Inputf("the matrix is nil; pass one with a row per sample")
	}
	_, width := x.Dims()
	if names == nil {
		names = cell.Numbered("x", width)
	}
	if len(names) != width {
		return nil, check.Inputf("there are %d columns but %d names; give one name per column", width, len(names))
	}
	columns := make([]Column, width)
	for j := range columns {
		columns[j] = Column{Name: names[j], Numbers: mat.Col(nil, j, x)}
	}
	return New(columns...)
}

// FromRecords makes a table from rows of text, such as package encoding/csv
// reads. Spaces around a cell are dropped; "", NA, NaN, ? and null are missing.
// Numbers may be spelled like 15% or $1,234.50.
func FromRecords(names []string, records [][]string) (*Table, error) {
	return Reading{}.FromRecords(names, records)
}

// WithSource returns the table with the name of its file and the line of each
// row, which messages then cite. Without a line for each row they cite row numbers.
func (t *Table) WithSource(name string, lines []int) *Table {
	sourced := *t
	sourced.source, sourced.lines, sourced.origins = name, nil, nil
	if len(lines) == t.n {
		sourced.lines = lines
		if t.rows != nil {
			sourced.columns, sourced.rows = t.eachColumn(t.column), nil
			if t.sparse != nil {
				sourced.sparse = &sparseColumn{t.sparse.rows.Pick(t.rows), t.sparse.first}
			}
		}
	}
	return &sourced
}

// Place says where row i came from, such as "sales.csv, line 12". It is the
// text of [Table.Locate].
func (t *Table) Place(i int) string { return t.Locate(i).String() }

// Locate is [Table.Place] with the parts as fields, as errors carry them.
func (t *Table) Locate(i int) fault.Place {
	if t.lines == nil {
		return fault.Place{File: t.source, Row: t.at(i) + 1}
	}
	return fault.Place{File: t.sourceOf(t.at(i)), Line: t.lines[t.at(i)]}
}

func (t *Table) title() string { return cmp.Or(t.source, "the table") }

var errNoRows = check.Inputf("the table has no rows; give it at least one")

// at maps a row of the table to its position in the columns' storage.
func (t *Table) at(i int) int {
	if t.rows == nil {
		return i
	}
	return t.rows[i]
}

// Len returns the number of rows.
func (t *Table) Len() int { return t.n }

// Names returns the names of the columns, in order.
func (t *Table) Names() []string {
	names := make([]string, len(t.columns))
	for j, c := range t.columns {
		names[j] = c.Name
	}
	return names
}

// Column returns the named column, whose cells must not be changed. If none has
// exactly that name, it is the only one that differs in letter case alone.
func (t *Table) Column(name string) (Column, error) {
	j, err := t.find(name)
	if err != nil {
		return Column{}, err
	}
	return t.spelled(j), nil
}

// Columns returns all the columns, whose cells must not be changed.
func (t *Table) Columns() []Column { return t.eachColumn(t.spelled) }

func (t *Table) eachColumn(get func(j int) Column) []Column {
	columns := make([]Column, len(t.columns))
	for j := range columns {
		columns[j] = get(j)
	}
	return columns
}

func (t *Table) column(j int) Column {
	c := t.columns[j]
	if t.rows == nil {
		return c
	}
	return Column{c.Name, dense.Pick(c.Numbers, t.rows), dense.Pick(c.Texts, t.rows), c.Marks}
}

func (t *Table) find(name string) (int, error) {
	if j, ok := t.byName.Find(name); ok {
		return j, nil
	}
	return 0, check.Inputf("%s has no column %s; its columns are %s",
		t.title(), check.Column(name), cell.List(t.Names()))
}

// Rows returns a view of the given rows, in that order. It panics if one is out
// of range.
func (t *Table) Rows(rows []int) *Table {
	view := *t
	view.n, view.rows = len(rows), make([]int, len(rows))
	for i, row := range rows {
		if row < 0 || row >= t.n {
			panic("dataset: row index out of range")
		}
		view.rows[i] = t.at(row)
	}
	return &view
}

// Labelled returns a view of the rows whose cell in the named column is not
// missing. An empty name means the last column.
func (t *Table) Labelled(name string) (*Table, error) {
	c, err := t.labelColumn(name)
	if err != nil {
		return nil, err
	}
	if err := t.CheckLabel(c.Name); err != nil {
		return nil, err
	}
	var rows []int
	for i := range t.n {
		if !c.isMissing(i) {
			rows = append(rows, i)
		}
	}
	switch len(rows) {
	case t.n:
		return t, nil
	case 0:
		return nil, check.Inputf("the label column %s of %s is empty; choose another with %s",
			check.Column(c.Name), t.title(), optionLabel)
	}
	return t.Rows(rows), nil
}

func (t *Table) labelColumn(name string) (Column, error) {
	if name == "" && len(t.columns) > 0 {
		return t.column(len(t.columns) - 1), nil
	}
	return t.Column(name)
}
