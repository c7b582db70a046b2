package columns

import (
	"slices"

	"gonum.org/v1/gonum/blas/blas64"
)

// kind is the form of a term.
type kind int

const (
	constant    kind = iota
	line             // proportional to a number's amount
	plane            // proportional to all the amounts together
	smooth           // in the product of the axes' bases
	independent      // a separate effect for each cell
)

// shape names a term.
type shape struct {
	kind  kind
	input int      // of a line
	axes  [3]*axis // in the order of their inputs; the rest are nil
}

func (s *shape) used() []*axis {
	n := 0
	for n < len(s.axes) && s.axes[n] != nil {
		n++
	}
	return s.axes[:n]
}

// term is one Gaussian process of the sum, as fitted to some rows. Its
// coefficients are independent a priori, with variances Σⱼ scales[j]·spectra[j].
type term struct {
	shape
	cells   []int32   // of each row; nil if there is one cell
	factors []float32 // of each row, in place of cells
	size    int       // of cells
	keys    []float64 // the cells' numbers in the whole grid, if only some have a number
	lonely  []int32   // the cells of one row or of one cluster, which say nothing of the variance
	company []float64 // of each coefficient, if the rows are in clusters

	functions, squares []blas64.General // of each axis of a smooth term
	spectra            [][]float64
	scales, variances  []float64
	floor              float64 // of the scales; a term that has one is kept whatever its gain
	gain               float64 // in log marginal likelihood, over leaving the term out
	freedom            float64 // the effective number of coefficients
	absorbed           float64 // the same, each counted 1 + company times

	// Each has a row for each output: the coefficients, this sweep's change, and the last one's.
	coef, step, last blas64.General
}

// newTerm prepares a term for the fit's rows, holding their cells in buffer if it is given.
func (f *fit) newTerm(s shape, buffer []int32) (*term, error) {
	t, err := f.layOut(s, buffer)
	if err == nil && f.byCluster != nil {
		f.findCompany(t)
	}
	return t, err
}

// layOut returns a term with its cells and its prior.
func (f *fit) layOut(s shape, buffer []int32) (*term, error) {
	t := &term{shape: s, size: 1}
	switch s.kind {
	case constant:
		t.factors = slices.Repeat([]float32{1}, len(f.rows))
	case line:
		t.factors = make([]float32, len(f.rows))
		for k, i := range f.rows {
			t.factors[k] = f.variables[s.input].line[i]
		}
	case plane:
		c, err := f.components()
		if err != nil {
			return nil, err
		}
		t.cells, t.size = f.rows, f.Design.rows
		t.functions, t.squares = []blas64.General{c.functions}, []blas64.General{c.squares}
		t.spectra = [][]float64{c.rough, c.smooth}
		return t, nil
	default:
		if t.cells = buffer; buffer == nil {
			t.cells = make([]int32, len(f.rows))
		}
		clear(t.cells)
		for _, a := range s.used() {
			f.extend(t, a)
		}
	}
	if s.kind != smooth {
		t.lonely = lonelyCells(t.cells, t.size)
		t.spectra = [][]float64{f.ones(t.size)}
		if axes := s.used(); len(axes) == 2 && f.inputs[axes[0].input].Category && f.inputs[axes[1].input].Category {
			t.floor = f.crossFloor
		}
		return t, nil
	}
	t.spectra = [][]float64{{1}, {1}}
	for _, a := range s.used() {
		b, err := a.basis()
		if err != nil {
			return nil, err
		}
		t.functions, t.squares = append(t.functions, b.functions), append(t.squares, b.squares)
		t.spectra[0], t.spectra[1] = outer(t.spectra[0], b.rough), outer(t.spectra[1], b.smooth)
	}
	return t, nil
}

func (t *term) coefficients() int { return len(t.spectra[0]) }

// inputs returns the inputs that a term reads.
func (s *shape) inputs() (inputs []int) {
	if s.kind == line {
		return []int{s.input}
	}
	for _, a := range s.used() {
		inputs = append(inputs, a.input)
	}
	return inputs
}

// extend crosses t's cells with those of one more axis.
func (f *fit) extend(t *term, a *axis) {
	width, cells, fine, merged := a.size(), t.cells[:len(f.rows)], a.fine, a.merged
	if t.keys == nil && (t.kind == smooth || t.size == 1) {
		for k, i := range f.rows {
			cells[k] = cells[k]*int32(width) + merged[fine[i]]
		}
		t.size *= width
		return
	}
	// Most of a large grid is empty, so only the cells that occur get numbers. With
	// the rows sorted by the new axis and then by the old cell, those come in order.
	added := f.sorter.keys(len(f.rows))
	for k, i := range f.rows {
		added[k] = merged[fine[i]]
	}
	var keys []float64
	for _, k := range f.sorter.order(t.cells, t.size, added, width) {
		key := float64(t.cells[k])
		if t.keys != nil {
			key = t.keys[t.cells[k]]
		}
		key = key*float64(width) + float64(added[k])
		if len(keys) == 0 || key != keys[len(keys)-1] {
			keys = append(keys, key)
		}
		t.cells[k] = int32(len(keys) - 1)
	}
	t.keys, t.size = keys, len(keys)
}

func lonelyCells(cells []int32, size int) (lonely []int32) {
	counts := make([]uint8, size)
	for _, c := range cells {
		counts[c] = min(counts[c]+1, 2)
	}
	for c, count := range counts {
		if count == 1 {
			lonely = append(lonely, int32(c))
		}
	}
	return lonely
}

func outer(a, b []float64) []float64 {
	product := make([]float64, 0, len(a)*len(b))
	for _, u := range a {
		for _, v := range b {
			product = append(product, u*v)
		}
	}
	return product
}

// rows returns the number of rows that t has a cell or a factor for.
func (t *term) rows() int { return len(t.cells) + len(t.factors) }

// sum stores the sums of the slopes and curvatures of rows lo to hi-1 over each cell.
func (t *term) sum(slopeSums, curvatureSums, slopes, curvatures []float64, lo, hi int) {
	slopes, curvatures = slopes[lo:hi], curvatures[lo:hi]
	if t.cells == nil {
		var g, h float64
		for k, factor := range t.factors[lo:hi] {
			x := float64(factor)
			g += x * slopes[k]
			h += x * x * curvatures[k]
		}
		slopeSums[0], curvatureSums[0] = g, h
		return
	}
	clear(slopeSums)
	clear(curvatureSums)
	curvatureSums = curvatureSums[:len(slopeSums)]
	for k, c := range t.cells[lo:hi] {
		slopeSums[c] += slopes[k]
		curvatureSums[c] += curvatures[k]
	}
}

// spread takes from the slope of each of rows lo to hi-1 its curvature times the change in its cell.
func (t *term) spread(slopes, curvatures, change []float64, lo, hi int) {
	slopes, curvatures = slopes[lo:hi], curvatures[lo:hi]
	if t.cells == nil {
		for k, x := range t.factors[lo:hi] {
			slopes[k] -= curvatures[k] * float64(x) * change[0]
		}
		return
	}
	for k, c := range t.cells[lo:hi] {
		slopes[k] -= curvatures[k] * change[c]
	}
}
