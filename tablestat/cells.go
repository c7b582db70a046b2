package tablestat

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"sync"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/internal/base/cell"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/memory"
	"github.com/kernelnet/kernelnet/internal/engine/sample"
)

// cells returns a column for each input, with a number as it is, the position of a
// category, and NaN for a missing cell. An unknown category is −1, and a word among
// numbers is infinite. It also lists the columns of categories.
func (f *frame) cells() (x blas64.General, categorical []int, err error) {
	if err := sample.Reserve(new(f.budget), f.table.Len(), memory.Floats(f.table.Len(), len(f.inputs))); err != nil {
		return x, nil, err
	}
	x = dense.New(f.table.Len(), len(f.inputs))
	for c, in := range f.inputs {
		column, err := f.table.Column(in.Name)
		if err != nil {
			return x, nil, err
		}
		read := numberReader(column)
		switch in.Kind {
		case dataset.Category:
			read, categorical = categoryReader(column, in.Categories), append(categorical, c)
		case dataset.Date:
			times, err := f.table.Times(in.Name)
			if err != nil {
				return x, nil, err
			}
			read = func(row int) float64 { return times[row] }
		}
		for row := range x.Rows {
			x.Data[row*x.Stride+c] = read(row)
		}
	}
	return x, categorical, nil
}

func numberReader(column dataset.Column) func(row int) float64 {
	return func(row int) float64 {
		v := column.Number(row)
		if !math.IsNaN(v) || cell.IsMissingNumber(column.Text(row)) {
			return v
		}
		if v, ok := cell.Number(column.Text(row)); ok {
			return v
		} else if truth, err := strconv.ParseBool(column.Text(row)); err == nil && len(column.Text(row)) > 1 {
			return map[bool]float64{true: 1}[truth]
		}
		return math.Inf(1)
	}
}

// categoryReader finds a category by its spelling or else, if it is a number or a truth value, by its value.
func categoryReader(column dataset.Column, categories []string) func(row int) float64 {
	index := sync.OnceValue(func() map[any]int {
		positions := make(map[any]int, len(categories))
		for i, category := range categories {
			positions[category] = i + 1
			if v, ok := cell.Number(category); ok {
				positions[v] = i + 1
			}
			if truth, err := strconv.ParseBool(category); err == nil && len(categories) <= 2 {
				positions[truth] = i + 1
			}
		}
		return positions
	})
	const few = 32 // categories or rows, for which a search is quicker than the index
	searches := min(len(categories), max(len(column.Texts), len(column.Numbers))) <= few
	return func(row int) float64 {
		text := column.Text(row)
		if searches {
			if i := slices.Index(categories, text); i >= 0 {
				return float64(i)
			} else if text == "" {
				return math.NaN()
			}
		}
		positions := index()
		position := cmp.Or(positions[text], positions[column.Number(row)])
		if position > 0 {
			return float64(position - 1)
		} else if cell.IsMissing(text) {
			return math.NaN()
		} else if truth, err := strconv.ParseBool(text); err == nil {
			position = positions[truth]
		}
		return float64(position - 1)
	}
}

// fillBlanks gives each column's missing cells a value of their own, next to the median.
// Their rank then tells of no trend, and they can still be told apart.
func fillBlanks(x blas64.General) {
	for c := range x.Cols {
		values := mat.Col(nil, c, dense.Mat(x))
		if !slices.ContainsFunc(values, math.IsNaN) {
			continue
		}
		own := math.Nextafter(roughMedian(values), math.Inf(1))
		for row, v := range values {
			if math.IsNaN(v) {
				x.Data[row*x.Stride+c] = own
			}
		}
	}
}
