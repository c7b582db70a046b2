package bridge

import (
	"cmp"
	"math"
	"slices"
	"strconv"

	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/internal/base/cell"
)

type table struct {
	Name   string // in messages
	Rows   int
	Blocks []block
	Sparse *csr // in place of Blocks
}

// block is some columns of numbers, one after the other, or one column with texts.
type block struct {
	Names            []string
	Float64, Float32 *array // NaN where a cell is missing or a text
	Codes            *array // indices into Texts, or −1
	Texts            []string
	Category         bool // by its dtype
}

// table builds a table with the given further columns. Its texts are read as those of a
// Parquet file are: they may spell numbers, and a mark such as NA is a word.
func (r *request) table(t table, reading dataset.Reading, further ...dataset.Column) (built *dataset.Table, err error) {
	var columns []dataset.Column
	stated := reading.Decimal
	for _, b := range t.Blocks {
		if b.Category {
			reading.Categories = append(reading.Categories, b.Names...)
		}
		numbers := r.numbers(b)
		if b.Codes == nil {
			for j, name := range b.Names {
				columns = append(columns, dataset.Column{Name: name, Numbers: numbers[j*t.Rows:][:t.Rows:t.Rows]})
			}
			continue
		}
		distinct, err := readTexts(b.Texts, stated)
		if err != nil {
			return nil, err
		}
		own := distinct.Reading()
		reading.Decimal = cmp.Or(reading.Decimal, own.Decimal)
		reading.NotMissing = append(reading.NotMissing, own.NotMissing...)
		columns = append(columns, expand(b.Names[0], distinct.Columns()[0], view[int32](r.arrays[*b.Codes]), numbers))
	}
	if columns = append(columns, further...); t.Sparse != nil {
		built, err = r.sparseTable(t.Rows, t.Sparse, columns)
	} else {
		built, err = dataset.New(columns...)
	}
	if err != nil {
		return nil, err
	}
	reading.NotMissing = slices.Compact(slices.Sorted(slices.Values(reading.NotMissing)))
	return built.WithReading(reading).WithSource(t.Name, nil), nil
}

func (r *request) numbers(b block) []float64 {
	switch {
	case b.Float64 != nil:
		return view[float64](r.arrays[*b.Float64])
	case b.Float32 != nil:
		return asWritten(view[float32](r.arrays[*b.Float32]))
	}
	return nil
}

// asWritten widens each number to its shortest decimal, so that its 0.1 is the 0.1
// that a model is later given in CSV or JSON.
func asWritten(singles []float32) []float64 {
	numbers := make([]float64, len(singles))
	var digits [32]byte
	for i, v := range singles {
		if numbers[i] = float64(v); math.Abs(numbers[i]) > 1<<24 || v != float32(int32(v)) {
			numbers[i], _ = strconv.ParseFloat(string(strconv.AppendFloat(digits[:0], numbers[i], 'e', -1, 32)), 64)
		}
	}
	return numbers
}

// readTexts returns a table of one column, with a row for each text.
func readTexts(texts []string, decimal string) (*dataset.Table, error) {
	reading, records := dataset.Reading{Decimal: decimal}, make([][]string, len(texts))
	for i, text := range texts {
		records[i] = texts[i : i+1]
		if text = cell.Clean(text); text != "" && cell.IsMissing(text) {
			reading.NotMissing = append(reading.NotMissing, text)
		}
	}
	return reading.FromRecords([]string{"text"}, records)
}

// expand returns the column whose cells are those of distinct at the codes, and
// elsewhere the numbers, if there are any.
func expand(name string, distinct dataset.Column, codes []int32, numbers []float64) dataset.Column {
	if numbers == nil {
		numbers = slices.Repeat([]float64{math.NaN()}, len(codes))
	}
	c := dataset.Column{Name: name, Numbers: numbers, Texts: make([]string, len(codes))}
	for row, code := range codes {
		if code >= 0 {
			c.Numbers[row], c.Texts[row] = distinct.Numbers[code], distinct.Texts[code]
		}
	}
	return c
}
