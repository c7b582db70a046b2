package dataset

import (
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet/internal/base/cell"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/sparse"
)

const (
	// sparseName is the column that holds a table's sparse matrix.
	sparseName = "features"
	// largeEntry is the size past which a sparse column is scaled down.
	largeEntry = 10
)

// sparseColumn is the first column of a table from [FromSparse].
type sparseColumn struct {
	rows  *sparse.Matrix
	first int // the index by which column 0 is spelled
}

// FromSparse returns a table whose first column, "features", holds a row of x in each
// cell, and whose other columns are those beside. The matrix must be a
// [mat.RowNonZeroDoer], and is never made dense. An [Encoder] matches its columns by position.
//
// As text, such a cell is a LIBSVM file's pairs, like "3:0.5 17:1". There the first
// column of x has the index firstIndex, which is 0 or 1.
func FromSparse(x mat.Matrix, firstIndex int, beside ...Column) (*Table, error) {
	if !sparse.Is(x) {
		return nil, check.Inputf("the matrix is not a mat.RowNonZeroDoer; pass a sparse one, or use FromMatrix")
	}
	if firstIndex != 0 && firstIndex != 1 {
		return nil, check.Optionf("the first index is %d; give 0 or 1", firstIndex)
	}
	rows, err := sparse.From("the matrix", x)
	if err != nil {
		return nil, err
	}
	n, width := rows.Dims()
	if width > sparse.MaxTableColumns {
		return nil, check.Inputf("the matrix has %d columns, over the limit of %d; hash them into fewer",
			width, sparse.MaxTableColumns)
	}
	t, err := New(append([]Column{{Name: sparseName, Numbers: make([]float64, n)}}, beside...)...)
	if err != nil {
		return nil, err
	}
	t.columns[0].Numbers, t.sparse = nil, &sparseColumn{rows, firstIndex}
	return t, nil
}

// IsSparse reports whether t holds a sparse matrix, as one from [FromSparse] does.
func (t *Table) IsSparse() bool { return t.sparse != nil }

func (t *Table) isSparse(column string) bool { return t.sparse != nil && column == sparseName }

// spelled is like column, but writes out the cells of a sparse one.
func (t *Table) spelled(j int) Column {
	c := t.column(j)
	if !t.isSparse(c.Name) {
		return c
	}
	c.Texts = make([]string, t.n)
	var text []byte
	for i := range c.Texts {
		row := t.sparse.rows.Row(t.at(i))
		text = text[:0]
		for k, column := range row.Index {
			text = append(strconv.AppendInt(text, int64(column)+int64(t.sparse.first), 10), ':')
			text = append(strconv.AppendFloat(text, row.Value[k], 'g', -1, 64), ' ')
		}
		c.Texts[i] = string(text[:max(0, len(text)-1)])
	}
	return c
}

// sparseRow encodes a cell that is a row of a sparse matrix. Centring would fill in its
// zeros, and standardising would give the rarest columns the most weight, so it does neither.
type sparseRow struct {
	width, first int
	scales       sparse.Row // of the columns that are divided
	later        bool       // the last column is that of [Encoder.WithLaterIndices]
}

func (s *sparseRow) describe() (Input, []output) {
	return Input{Kind: Sparse, Width: s.width, FirstIndex: s.first}, nil
}

func (s *sparseRow) learned() sparse.Row { return s.scales }

func (s *sparseRow) name(_ string, j int) string { return "x" + strconv.Itoa(j+s.first) }

func (s *sparseRow) save(saved *savedInput) []float64 {
	saved.Kind, saved.Width, saved.FirstIndex = "sparse", s.width, s.first
	if saved.Later = s.later; s.later {
		saved.Width--
	}
	return nil
}

func (s *sparseRow) put(dst []float64, v value) outcome { return scatter(s, dst, v) }

func (s *sparseRow) entries(dst *sparse.Row, v value) outcome {
	if cell.IsMissing(v.String()) {
		return known
	}
	for pair := range strings.FieldsSeq(v.String()) {
		key, number, _ := strings.Cut(pair, ":")
		index, err := strconv.ParseInt(key, 10, 32)
		x, ok := cell.Number(number)
		if err != nil || int(index) < s.first || !ok || !(math.Abs(x) <= check.MaxMagnitude) {
			dst.Reset()
			return notPairs
		}
		dst.Add(int(index)-s.first, x)
	}
	if dst.Sort() >= 0 {
		dst.Reset()
		return notPairs
	}
	return s.finish(dst)
}

// finish cuts a row to the training width, and scales it.
func (s *sparseRow) finish(row *sparse.Row) outcome {
	if at, _ := slices.BinarySearch(row.Index, int32(s.width-1)); s.later && at < len(row.Index) {
		row.Index[at], row.Value[at] = int32(s.width-1), floats.Norm(row.Value[at:], 2)
		row.Index, row.Value = row.Index[:at+1], row.Value[:at+1]
	}
	given := len(row.Index)
	*row = row.Within(0, s.width)
	for k := 0; len(s.scales.Index) > 0 && k < len(row.Index); k++ {
		if at, found := slices.BinarySearch(s.scales.Index, row.Index[k]); found {
			row.Value[k] /= s.scales.Value[at]
		}
	}
	if len(row.Index) < given {
		return beyond
	}
	return known
}

type sparseSums struct {
	width, first int
	largest      map[int32]float64 // of the columns with a large entry; nil to scale none
}

func newSparseSums(t *Table, scale bool) *sparseSums {
	s := &sparseSums{first: t.sparse.first}
	if scale {
		s.largest = map[int32]float64{}
	}
	return s
}

func (s *sparseSums) add(t *Table, _ Column) error {
	_, width := t.sparse.rows.Dims()
	s.width = max(s.width, width)
	for i := 0; s.largest != nil && i < t.n; i++ {
		row := t.sparse.rows.Row(t.at(i))
		for k, v := range row.Value {
			if math.Abs(v) > largeEntry {
				s.largest[row.Index[k]] = max(s.largest[row.Index[k]], math.Abs(v))
			}
		}
	}
	return nil
}

func (s *sparseSums) finish(_ string, found *findings) (encoding, error) {
	row := &sparseRow{width: s.width, first: s.first}
	for _, column := range slices.Sorted(maps.Keys(s.largest)) {
		row.scales.Add(int(column), s.largest[column])
	}
	note := check.Notef("kept %s sparse, as the one input %s; they are neither centred nor standardised",
		cell.Count(s.width, "column"), check.Column(sparseName))
	if len(s.largest) > 0 {
		note = check.Notef("%s, but one with a value past %d is divided by its largest (%s; %s prevents it)",
			note, largeEntry, cell.Count(len(s.largest), "column"), check.Option("NoScale"))
	}
	found.cautions.Add(note)
	return row, nil
}
