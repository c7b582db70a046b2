package knet

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/kernelnet/kernelnet/internal/base/container"
	"github.com/kernelnet/kernelnet/internal/base/sparse"
	"github.com/kernelnet/kernelnet/knet/internal/linear"
)

// sparseFront turns a wide sparse row into the short dense one that the layers read:
// the columns that are seldom zero, and then a few numbers for each bag.
type sparseFront struct {
	columns int
	kept    []int32
	bags    []bag // the texts, in order, and then perhaps the rest
}

// bag is many sparse columns that make one input. It becomes the logarithm of 1 plus
// the number of its entries, and then the scores of its model.
type bag struct {
	Text                // a Width of 0 stands for the rest, the columns that are neither kept nor in a text
	model *linear.Model // nil if the columns told nothing
}

func (b bag) outputs() int {
	if b.model == nil {
		return 1
	}
	return 1 + b.model.Outputs()
}

func (f *sparseFront) width() int {
	width := len(f.kept)
	for _, b := range f.bags {
		width += b.outputs()
	}
	return width
}

// split stores the kept columns of a row in dst, and the entries of each bag in parts.
// Those of a text view the row, and the others are held in rest.
func (f *sparseFront) split(dst []float64, parts []sparse.Row, rest *sparse.Row, row sparse.Row) {
	clear(dst[:len(f.kept)])
	rest.Reset()
	from := 0
	deal := func(until int) {
		between := row.Within(from, until-from)
		for k, column := range between.Index {
			if place, ok := slices.BinarySearch(f.kept, column); ok {
				dst[place] = between.Value[k]
			} else {
				rest.Add(int(column), between.Value[k])
			}
		}
	}
	for k, b := range f.bags {
		if b.Width > 0 {
			deal(b.Column)
			parts[k], from = row.Within(b.Column, b.Width), b.Column+b.Width
		}
	}
	if deal(f.columns); f.bags[len(f.bags)-1].Width == 0 {
		parts[len(f.bags)-1] = *rest
	}
}

// frontScratch is the storage that [sparseFront.apply] keeps between rows.
type frontScratch struct {
	parts []sparse.Row
	rest  sparse.Row
}

// apply stores what the layers read of a row.
func (f *sparseFront) apply(dst []float64, row sparse.Row, s *frontScratch) {
	s.parts = slices.Grow(s.parts[:0], len(f.bags))[:len(f.bags)]
	f.split(dst, s.parts, &s.rest, row)
	dst = dst[len(f.kept):]
	for k, b := range f.bags {
		if dst[0] = bagSize(s.parts[k]); b.model != nil {
			b.model.Score(dst[1:b.outputs()], s.parts[k])
		}
		dst = dst[b.outputs():]
	}
	clear(s.parts) // lest a pool keep the caller's rows alive
}

func bagSize(entries sparse.Row) float64 { return math.Log1p(float64(len(entries.Index))) }

// origins returns the first column of the input behind each number that the layers
// read, or −1 for the bag of the rest.
func (f *sparseFront) origins() (origins []int) {
	for _, column := range f.kept {
		origins = append(origins, int(column))
	}
	for _, b := range f.bags {
		if b.Width == 0 {
			b.Column = -1
		}
		origins = append(origins, slices.Repeat([]int{b.Column}, b.outputs())...)
	}
	return origins
}

// terms restates a column layer's terms in the caller's columns, without repeats.
func (f *sparseFront) terms(own [][]int) (terms [][]int) {
	origins := f.origins()
	for _, term := range own {
		var inputs []int
		for _, k := range term {
			if !slices.Contains(inputs, origins[k]) {
				inputs = append(inputs, origins[k])
			}
		}
		if !slices.ContainsFunc(terms, func(other []int) bool { return slices.Equal(other, inputs) }) {
			terms = append(terms, inputs)
		}
	}
	return terms
}

// DoColumnWeights calls fn for each of the [Model.ColumnWeights], in any order. It skips
// sparse columns that have no weight, so its time does not grow with their number.
func (m *Model) DoColumnWeights(fn func(column int, weight float64)) {
	own := m.columnWeights
	if m.front == nil {
		for column, weight := range own {
			fn(column, weight)
		}
		return
	}
	for k, column := range m.front.kept {
		fn(int(column), own[k])
	}
	own = own[len(m.front.kept):]
	for _, b := range m.front.bags {
		total := floats.Sum(own[:b.outputs()])
		if own = own[b.outputs():]; b.model != nil {
			b.model.Share(total, fn)
		} else {
			fn(b.Column, total)
		}
	}
}

type savedFront struct {
	Columns int            `json:"columns"`
	Kept    container.Blob `json:"kept"`
	Bags    []savedBag     `json:"bags"`
}

type savedBag struct {
	Column int           `json:"column"`
	Width  int           `json:"width,omitempty"`
	Model  *linear.Saved `json:"model,omitempty"`
}

func (f *sparseFront) save(w *container.Writer) *savedFront {
	saved := &savedFront{Columns: f.columns, Kept: sparse.PackColumns(w, f.kept)}
	for _, b := range f.bags {
		s := savedBag{Column: b.Column, Width: b.Width}
		if b.model != nil {
			s.Model = b.model.Save(w)
		}
		saved.Bags = append(saved.Bags, s)
	}
	return saved
}

// load returns the front of a network that reads so many numbers and has so many scores.
func (saved *savedFront) load(r *container.Reader, width, scores int) *sparseFront {
	f := &sparseFront{columns: saved.Columns, kept: sparse.UnpackColumns(r, saved.Kept, saved.Columns)}
	r.Require(f.columns > 0 && f.columns <= maxSparseColumns && len(saved.Bags) > 0, "its sparse columns do not agree")
	next := 0
	for k, s := range saved.Bags {
		b := bag{Text: Text{s.Column, s.Width}}
		isRest := s.Width == 0 && k == len(saved.Bags)-1 && s.Column >= 0 && s.Column < f.columns
		r.Require(isRest || b.liesWithin(next, f.columns), "its bags of sparse columns are out of order")
		if next = s.Column + s.Width; s.Model != nil {
			b.model = s.Model.Load(r, f.columns, freeScores(scores))
		}
		f.bags = append(f.bags, b)
	}
	r.Require(f.width() == width, "its sparse columns and its layers do not agree")
	return f
}

func (t Text) liesWithin(lo, hi int) bool {
	return t.Column >= lo && t.Width > 0 && t.Column <= hi-t.Width
}
