package bridge

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/internal/base/cell"
)

type table struct {
	Name   string // in messages
	Rows   int
	Blocks []block
	Sparse *csr // in place of Blocks
}

// block is some columns of numbers or of Cells, one after the other, or one column with texts or times.
type block struct {
	Names            []string
	Float64, Float32 *array // NaN where a cell is missing or a text
	Codes            *array // indices into Texts, or −1
	Texts            []string
	Times            *times // in place of Texts
	Cells            []any  // numbers, texts and nulls, for rows too few to be worth arrays
	Category         bool   // by its dtype
}

// table builds a table with the given further columns. Its texts are read as those of a
// Parquet file are: they may spell numbers, and a mark such as NA is a word.
func (r *request) table(t table, reading dataset.Reading, further ...dataset.Column) (built *dataset.Table, err error) {
	var columns []dataset.Column
	stated := reading.Decimal
	addTexts := func(name string, texts []string, codes []int32, numbers []float64) error {
		distinct, err := readTexts(texts, stated)
		if err != nil {
			return err
		}
		own := distinct.Reading()
		reading.Decimal = cmp.Or(reading.Decimal, own.Decimal)
		reading.NotMissing = append(reading.NotMissing, own.NotMissing...)
		columns = append(columns, expand(name, distinct.Columns()[0], codes, numbers))
		return nil
	}
	for _, b := range t.Blocks {
		if b.Category {
			reading.Categories = append(reading.Categories, b.Names...)
		}
		numbers := r.numbers(b)
		for j, name := range b.Names {
			switch {
			case b.Cells != nil:
				if texts, codes, numbers := sortCells(b.Cells[j*t.Rows:][:t.Rows]); texts != nil {
					err = addTexts(name, texts, codes, numbers)
				} else {
					columns = append(columns, dataset.Column{Name: name, Numbers: numbers})
				}
			case b.Times != nil:
				columns = append(columns, expand(name, dataset.Column{Texts: r.spellTimes(b.Times)}, view[int32](r.arrays[*b.Codes]), nil))
			case b.Codes != nil:
				err = addTexts(name, b.Texts, view[int32](r.arrays[*b.Codes]), numbers)
			default:
				columns = append(columns, dataset.Column{Name: name, Numbers: numbers[j*t.Rows:][:t.Rows:t.Rows]})
			}
			if err != nil {
				return nil, err
			}
		}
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
		singles := view[float32](r.arrays[*b.Float32])
		numbers := make([]float64, len(singles))
		for i, v := range singles {
			numbers[i] = cell.AsWritten(v)
		}
		return numbers
	}
	return nil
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

// sortCells parts the texts among some cells from the numbers.
func sortCells(cells []any) (texts []string, codes []int32, numbers []float64) {
	codes, numbers = make([]int32, len(cells)), make([]float64, len(cells))
	for row, c := range cells {
		codes[row], numbers[row] = -1, math.NaN()
		switch c := c.(type) {
		case float64:
			numbers[row] = c
		case string:
			if !slices.Contains(texts, c) {
				texts = append(texts, c)
			}
			codes[row] = int32(slices.Index(texts, c))
		}
	}
	return texts, codes, numbers
}

// expand returns the column whose cells are those of distinct at the codes, and elsewhere
// the numbers, if there are any. Equal cells share one string, which the encoder then reads once.
func expand(name string, distinct dataset.Column, codes []int32, numbers []float64) dataset.Column {
	spellsNumbers := slices.ContainsFunc(distinct.Numbers, func(v float64) bool { return !math.IsNaN(v) })
	if numbers == nil && spellsNumbers {
		numbers = slices.Repeat([]float64{math.NaN()}, len(codes))
	}
	c := dataset.Column{Name: name, Numbers: numbers, Texts: make([]string, len(codes))}
	for row, code := range codes {
		if code < 0 {
			continue
		}
		if c.Texts[row] = distinct.Texts[code]; spellsNumbers {
			c.Numbers[row] = distinct.Numbers[code]
		}
	}
	return c
}

// times are readings of a clock since 1970, and how many minutes it is ahead of UTC if that is known.
type times struct {
	Seconds, Nanoseconds array
	East                 *array
}

// spellTimes writes them as ISO 8601 does, which is how the library takes them.
func (r *request) spellTimes(t *times) []string {
	const clock = "2006-01-02 15:04:05.999999999"
	seconds, nanoseconds := view[int64](r.arrays[t.Seconds]), view[int64](r.arrays[t.Nanoseconds])
	texts := make([]string, len(seconds))
	for i := range texts {
		text := time.Unix(seconds[i], nanoseconds[i]).UTC().Format(clock)
		if t.East == nil {
			texts[i] = strings.TrimSuffix(text, " 00:00:00")
		} else {
			zone := time.FixedZone("", 60*int(view[int64](r.arrays[*t.East])[i]))
			texts[i] = text + time.Unix(0, 0).In(zone).Format("-07:00")
		}
	}
	return texts
}
