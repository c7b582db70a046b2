package table

import (
	"bytes"
	"math"
	"strconv"

	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/sparse"
)

// sparseRows holds the features of a LIBSVM file without their zeros. A file that
// turns out to be narrow or dense gets its columns in the end.
type sparseRows struct {
	rows         *sparse.Matrix
	row          sparse.Row
	width, first int     // as a model has them, or 0
	folds        bool    // as in [libsvm]
	later        float64 // the length of this row's later indices
	unusable     error   // for the first value that only dense columns can hold
}

// newSparseRows returns nil if the features are to go straight to dense columns.
func newSparseRows(sample [][]byte, opts *Options) *sparseRows {
	if opts.Like == nil {
		if !opts.Sparse || isFull(sample) {
			return nil
		}
		return &sparseRows{rows: sparse.New(0)}
	}
	for _, in := range opts.Like.Inputs() {
		if in.Kind == dataset.Sparse {
			_, later := opts.Like.LaterIndex()
			return &sparseRows{rows: sparse.New(in.Width), width: in.Width, first: in.FirstIndex, folds: later}
		}
	}
	return nil
}

// isFull reports whether the sampled lines give over a quarter of the indices up to their largest.
func isFull(sample [][]byte) bool {
	pairs, width := 0, 0
	for _, line := range sample {
		for _, field := range libsvmFields(line) {
			key, value, _ := bytes.Cut(field, []byte{':'})
			if index, err := strconv.Atoi(string(key)); err == nil && len(value) > 0 && string(value) != "0" {
				pairs, width = pairs+1, max(width, index)
			}
		}
	}
	return 4*float64(pairs) > float64(len(sample))*float64(width)
}

func (s *sparseRows) add(b *builder, line, column int, v float64) error {
	switch {
	case s.folds && column >= s.width-1 && math.Abs(v) <= check.MaxMagnitude:
		s.later = math.Hypot(s.later, v)
		return nil
	case !s.folds && s.width > 0 && column >= s.width:
		b.note("ignored indices past the model's last column, first on line %d", line)
		return nil
	case column >= sparse.MaxTableColumns:
		return check.Inputf("%s has an index over the limit of %d; renumber the features, or hash them into fewer",
			b.at(line), sparse.MaxTableColumns-1)
	case !(math.Abs(v) <= check.MaxMagnitude) && s.unusable == nil:
		s.unusable = check.Inputf("%s has the value %v, and sparse rows have no missing or endless values; "+
			"give a number below 1e150 in size, or leave the pair out for a zero", b.at(line), v)
	}
	s.row.Add(column, v)
	return nil
}

func (s *sparseRows) endRow(b *builder, line, base int) error {
	if s.later > 0 {
		s.row.Add(s.width-1, s.later)
		s.later = 0
	}
	if twice := s.row.Sort(); twice >= 0 {
		return check.Inputf("%s gives index %d twice; keep one", b.at(line), twice+base)
	}
	s.rows.Append(s.row)
	b.text += 2 * sparse.EntryBytes * float64(len(s.row.Index)) // while the matrix grows, it is held twice
	s.row.Reset()
	return nil
}

// settle ends a batch, and returns what makes a table of the builder's columns.
func (f *libsvm) settle(b *builder) (func(...dataset.Column) (*dataset.Table, error), error) {
	s := f.held
	if s == nil {
		return dataset.New, nil
	}
	x, first := s.rows, s.first
	s.rows = sparse.New(s.width)
	if rows, width := x.Dims(); !f.fixed {
		unused := 0 // the column of index 0, in a file that starts at 1
		if f.base == 0 && !f.hasZero {
			unused = 1
		}
		if !sparse.Pays(rows, width-unused, x.Entries()) {
			return dataset.New, f.spread(b, x)
		} else if s.unusable != nil {
			b.note("the rows are held densely, since some values are missing or endless")
			return dataset.New, f.spread(b, x)
		}
		first = f.base + unused
		x.DropFirst(unused)
	}
	return func(columns ...dataset.Column) (*dataset.Table, error) {
		return dataset.FromSparse(x, first, columns...)
	}, s.unusable
}

// spread gives each column of x its own in the builder.
func (f *libsvm) spread(b *builder, x *sparse.Matrix) error {
	rows, width := x.Dims()
	if width == 0 {
		return nil
	}
	b.capacity = rows
	if err := f.widen(b, width-1+f.base); err != nil {
		return err
	}
	for i := range rows {
		x.DoRowNonZero(i, func(i, j int, v float64) { b.columns[j+1].numbers[i] = v })
	}
	return nil
}
