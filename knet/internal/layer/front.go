package layer

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/kernelnet/kernelnet/internal/base/container"
	"github.com/kernelnet/kernelnet/internal/base/sparse"
	"github.com/kernelnet/kernelnet/knet/internal/linear"
)

// MaxSparseColumns bounds a sparse matrix, since a model can list a weight for each column.
const MaxSparseColumns = 1 << 27

// Front turns a wide sparse row into the short dense one that the layers read:
// the columns that are seldom zero, and then a few numbers for each bag.
type Front struct {
	Columns int
	Kept    []int32
	Bags    []Bag // the texts, in order, and then perhaps the rest
}

// Bag is many sparse columns that make one input. It becomes the logarithm of 1 plus
// the number of its entries, and then the scores of its model.
type Bag struct {
	Span                // a Width of 0 stands for the rest, the columns that are neither kept nor in a text
	Model *linear.Model // nil if the columns told nothing
}

func (b Bag) Outputs() int {
	if b.Model == nil {
		return 1
	}
	return 1 + b.Model.Outputs()
}

func (f *Front) Width() int {
	width := len(f.Kept)
	for _, b := range f.Bags {
		width += b.Outputs()
	}
	return width
}

// Split stores the kept columns of a row in dst, and the entries of each bag in parts.
// Those of a text view the row, and the others are held in rest.
func (f *Front) Split(dst []float64, parts []sparse.Row, rest *sparse.Row, row sparse.Row) {
	clear(dst[:len(f.Kept)])
	rest.Reset()
	from := 0
	deal := func(until int) {
		between := row.Within(from, until-from)
		for k, column := range between.Index {
			if place, ok := slices.BinarySearch(f.Kept, column); ok {
				dst[place] = between.Value[k]
			} else {
				rest.Add(int(column), between.Value[k])
			}
		}
	}
	for k, b := range f.Bags {
		if b.Width > 0 {
			deal(b.Column)
			parts[k], from = row.Within(b.Column, b.Width), b.Column+b.Width
		}
	}
	if deal(f.Columns); f.Bags[len(f.Bags)-1].Width == 0 {
		parts[len(f.Bags)-1] = *rest
	}
}

// frontScratch is the storage that [Front.apply] keeps between rows.
type frontScratch struct {
	parts []sparse.Row
	rest  sparse.Row
}

// apply stores what the layers read of a row.
func (f *Front) apply(dst []float64, row sparse.Row, s *frontScratch) {
	s.parts = slices.Grow(s.parts[:0], len(f.Bags))[:len(f.Bags)]
	f.Split(dst, s.parts, &s.rest, row)
	dst = dst[len(f.Kept):]
	for k, b := range f.Bags {
		if dst[0] = BagSize(s.parts[k]); b.Model != nil {
			b.Model.Score(dst[1:b.Outputs()], s.parts[k])
		}
		dst = dst[b.Outputs():]
	}
	clear(s.parts) // lest a pool keep the caller's rows alive
}

// keep is like apply, but leaves out the bags.
func (f *Front) keep(dst []float64, row sparse.Row, s *frontScratch) {
	s.parts = slices.Grow(s.parts[:0], len(f.Bags))[:len(f.Bags)]
	f.Split(dst, s.parts, &s.rest, row)
	clear(s.parts)
}

// BagSize is the first of the numbers that stand for a bag.
func BagSize(entries sparse.Row) float64 { return math.Log1p(float64(len(entries.Index))) }

// origins returns the first column of the input behind each number that the layers
// read, or −1 for the bag of the rest.
func (f *Front) origins() (origins []int) {
	for _, column := range f.Kept {
		origins = append(origins, int(column))
	}
	for _, b := range f.Bags {
		if b.Width == 0 {
			b.Column = -1
		}
		origins = append(origins, slices.Repeat([]int{b.Column}, b.Outputs())...)
	}
	return origins
}

// Terms restates a column layer's terms in the caller's columns, without repeats.
func (f *Front) Terms(own [][]int) (terms [][]int) {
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

// DoColumnWeights calls fn for each of the caller's columns, but for sparse ones of no weight.
func (n *Network) DoColumnWeights(fn func(column int, weight float64)) {
	own := n.ColumnWeights
	if n.Front == nil {
		for column, weight := range own {
			fn(column, weight)
		}
		return
	}
	for k, column := range n.Front.Kept {
		fn(int(column), own[k])
	}
	own = own[len(n.Front.Kept):]
	for _, b := range n.Front.Bags {
		total := floats.Sum(own[:b.Outputs()])
		if own = own[b.Outputs():]; b.Model != nil {
			b.Model.Share(total, fn)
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

func (f *Front) save(w *container.Writer) *savedFront {
	saved := &savedFront{Columns: f.Columns, Kept: sparse.PackColumns(w, f.Kept)}
	for _, b := range f.Bags {
		s := savedBag{Column: b.Column, Width: b.Width}
		if b.Model != nil {
			s.Model = b.Model.Save(w)
		}
		saved.Bags = append(saved.Bags, s)
	}
	return saved
}

// load returns the front of a network that reads so many numbers and has so many scores.
func (saved *savedFront) load(r *container.Reader, width, scores int) *Front {
	f := &Front{Columns: saved.Columns, Kept: sparse.UnpackColumns(r, saved.Kept, saved.Columns)}
	r.Require(f.Columns > 0 && f.Columns <= MaxSparseColumns && len(saved.Bags) > 0, "its sparse columns do not agree")
	next := 0
	for k, s := range saved.Bags {
		b := Bag{Span: Span{s.Column, s.Width}}
		isRest := s.Width == 0 && k == len(saved.Bags)-1 && s.Column >= 0 && s.Column < f.Columns
		r.Require(isRest || b.LiesWithin(next, f.Columns), "its bags of sparse columns are out of order")
		if next = s.Column + s.Width; s.Model != nil {
			b.Model = s.Model.Load(r, f.Columns, FreeScores(scores))
		}
		f.Bags = append(f.Bags, b)
	}
	r.Require(f.Width() == width, "its sparse columns and its layers do not agree")
	return f
}

// Span is a run of columns.
type Span struct{ Column, Width int }

// LiesWithin reports whether s is not empty, and is among the columns from lo to hi-1.
func (s Span) LiesWithin(lo, hi int) bool {
	return s.Column >= lo && s.Width > 0 && s.Column <= hi-s.Width
}
