package svm

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/memory"
	"github.com/kernelnet/kernelnet/internal/base/sparse"
	"github.com/kernelnet/kernelnet/kernelmat"
)

// LIBSVMOptions are the settings of [ReadLIBSVM].
type LIBSVMOptions struct {
	// Columns is the width of the rows that the model will take. The file does
	// not record it; zero means up to the last column that a support vector uses.
	Columns int

	// LastIndex widens the model, if need be, to take rows that go up to this index.
	LastIndex int

	// Spare gives a Gaussian model one more column, in which its support vectors are zero. It
	// is for the length of what a row has past the others, which counts in LIBSVM's distances.
	Spare bool

	// Sparse says that the model will take sparse rows. Its support vectors are then
	// held without their zeros, as they are anyway if they have few other values.
	Sparse bool

	// MaxMemory limits, in bytes, the support vectors.
	MaxMemory int64
}

// ReadLIBSVM reads a LIBSVM model file of type c_svc, nu_svc, epsilon_svr or
// nu_svr. It also returns the file's index of the model's first column: 0 if any
// support vector uses that index, and otherwise 1.
//
// A file with probabilities gives a model whose label is the most probable
// class, like svm-predict -b 1.
func ReadLIBSVM(r io.Reader, opts *LIBSVMOptions) (m *Model, firstIndex int, err error) {
	if r == nil {
		return nil, 0, check.Inputf("the reader is nil; pass an open LIBSVM model file")
	}
	if opts, err = check.Options(opts); err != nil {
		return nil, 0, err
	}
	p := &libsvmParser{in: bufio.NewReader(r), header: map[string][]string{}}
	p.readHeader()
	kernel := p.kernel()
	file := p.decider()
	if p.err != nil {
		return nil, 0, p.err
	}
	entries := p.readSupport(file)
	if p.err != nil {
		return nil, 0, p.err
	}
	vectors, firstIndex, err := compress(entries, file.coef.Cols, opts)
	if err != nil {
		return nil, 0, err
	}
	if _, isDistance := kernel.(kernelmat.Gaussian); opts.Spare && isDistance {
		_, columns := vectors.Dims()
		vectors.Widen(columns + 1)
	}
	rows := dense.Span(0, file.coef.Cols)
	if !slices.IsSorted(file.classes) {
		listed := file.classes
		order := dense.Span(0, len(listed))
		slices.SortFunc(order, func(a, b int) int { return cmp.Compare(listed[a], listed[b]) })
		file, rows = file.reordered(order)
		file.precedence = make([]int, len(order))
		for c, place := range order {
			file.precedence[place] = c
		}
	}
	var x numbers = sparseRows{vectors}
	if !opts.Sparse {
		if x, err = fasterForm(vectors, kernel, opts.MaxMemory); err != nil {
			return nil, 0, err
		}
	}
	set, err := x.support(kernel, rows, nil)
	if err != nil {
		return nil, 0, check.ModelFilef("the LIBSVM model cannot be used: %v", err)
	}
	return newModel(fitted[[]float64]{*file, set}), firstIndex, nil
}

// libsvmParser keeps its first error, after which its methods return zeros. It
// allocates by what it has read, never by a count that the file claims.
type libsvmParser struct {
	in     *bufio.Reader
	line   int
	header map[string][]string
	err    error
}

func (p *libsvmParser) failf(format string, args ...any) {
	if p.err == nil {
		p.err = check.ModelFilef("not a usable LIBSVM model: %s", fmt.Sprintf(format, args...))
	}
}

// next returns the fields of the next line that has any, or nil at the end.
func (p *libsvmParser) next() []string {
	for p.err == nil {
		text, err := p.in.ReadString('\n')
		p.line++
		if err != nil && err != io.EOF {
			p.err = fmt.Errorf("reading the LIBSVM model: %w", err)
		} else if fields := strings.Fields(text); len(fields) > 0 {
			return fields
		} else if err == io.EOF {
			break
		}
	}
	return nil
}

func (p *libsvmParser) readHeader() {
	for fields := p.next(); fields != nil; fields = p.next() {
		switch key := fields[0]; key {
		case "SV":
			return
		case "svm_type", "kernel_type", "degree", "gamma", "coef0", "nr_class", "total_sv",
			"rho", "label", "probA", "probB", "prob_density_marks", "nr_sv":
			p.header[key] = fields[1:]
		default:
			p.failf("line %d starts with %.20q, which is no part of the header; pass a file that svm-train wrote", p.line, key)
		}
	}
	p.failf("it ends before the line SV; copy it again")
}

// values returns the n values on a line of the header.
func (p *libsvmParser) values(key string, n int) []string {
	if len(p.header[key]) != n {
		p.failf("%s has %d values, and should have %d", key, len(p.header[key]), n)
		return nil
	}
	return p.header[key]
}

func (p *libsvmParser) word(key string) string { return strings.Join(p.values(key, 1), "") }

func (p *libsvmParser) number(what, text string) float64 {
	v, err := strconv.ParseFloat(text, 64)
	if err != nil || !(math.Abs(v) <= check.MaxMagnitude) {
		p.failf("%s is %.20q, not a finite number below 1e150", p.place(what), text)
		return 0
	}
	return v
}

func (p *libsvmParser) integer(what, text string, least int) int {
	v, err := strconv.ParseInt(text, 10, 32)
	if err != nil || int(v) < least {
		p.failf("%s is %.20q, not a whole number in range", p.place(what), text)
		return 0
	}
	return int(v)
}

// place names a key of the header, or else a field of the current line.
func (p *libsvmParser) place(key string) string {
	return cmp.Or(key, fmt.Sprintf("a field of line %d", p.line))
}

func (p *libsvmParser) kernel() kernelmat.Vector {
	gamma := func() float64 {
		v := p.number("gamma", p.word("gamma"))
		if v <= 0 {
			p.failf("gamma is %v, and should be positive", v)
		}
		return v
	}
	coef0 := func() float64 { return p.number("coef0", p.word("coef0")) }
	var k kernelmat.Vector
	switch name := p.word("kernel_type"); name {
	case "linear":
		k = kernelmat.Linear{}
	case "rbf":
		k = kernelmat.Gaussian{Sigma: math.Sqrt(0.5 / gamma())}
	case "polynomial":
		k = kernelmat.Polynomial{Degree: p.integer("degree", p.word("degree"), 1), Gamma: gamma(), Coef0: coef0()}
	case "sigmoid":
		k = kernelmat.Sigmoid{Gamma: gamma(), Coef0: coef0()}
	default:
		p.failf("its kernel is %.20q; only linear, polynomial, rbf and sigmoid models hold their support vectors", name)
	}
	if err := kernelmat.Validate(k); err != nil {
		p.failf("%v", err)
	}
	return k
}

// decider returns what the header says, with the classes in the file's order.
func (p *libsvmParser) decider() *decider {
	total := p.integer("total_sv", p.word("total_sv"), 0)
	m := &decider{starts: []int{0}, summary: Summary{SupportVectors: total, Converged: true}}
	switch kind := p.word("svm_type"); kind {
	case "c_svc", "nu_svc":
		p.readClasses(m)
	case "epsilon_svr", "nu_svr":
		m.starts = append(m.starts, total)
	default:
		p.failf("its type is %.20q; only classification and regression are supported", kind)
	}
	if sum := m.starts[len(m.starts)-1]; sum != total {
		p.failf("nr_sv adds up to %d but total_sv is %d", sum, total)
	}
	for _, text := range p.values("rho", m.pairs()) {
		m.intercepts = append(m.intercepts, -p.number("rho", text))
	}
	return m
}

func (p *libsvmParser) readClasses(m *decider) {
	k := p.integer("nr_class", p.word("nr_class"), 2)
	for _, text := range p.values("label", k) {
		m.classes = append(m.classes, p.integer("label", text, math.MinInt32))
	}
	if !isRising(slices.Sorted(slices.Values(m.classes))) {
		p.failf("a label is listed twice")
	}
	for c, text := range p.values("nr_sv", k) {
		m.starts = append(m.starts, m.starts[c]+p.integer("nr_sv", text, 0))
	}
	if p.header["probA"] == nil {
		return
	}
	a, b := p.values("probA", m.pairs()), p.values("probB", m.pairs())
	for i := range min(len(a), len(b)) {
		m.sigmoids = append(m.sigmoids, sigmoid{p.number("probA", a[i]), p.number("probB", b[i])})
	}
}

// entry is a non-zero element of a support vector.
type entry struct {
	row, index int
	value      float64
}

// readSupport reads the lines after SV, and sets m.coef.
func (p *libsvmParser) readSupport(m *decider) (entries []entry) {
	var coef []float64
	rivals, rows := m.rivals(), 0
	for fields := p.next(); fields != nil; fields = p.next() {
		if len(fields) < rivals {
			p.failf("line %d has fewer than %d coefficients", p.line, rivals)
			return nil
		}
		for _, text := range fields[:rivals] {
			coef = append(coef, p.number("", text))
		}
		for _, text := range fields[rivals:] {
			index, value, _ := strings.Cut(text, ":")
			entries = append(entries, entry{rows, p.integer("", index, 0), p.number("", value)})
		}
		rows++
	}
	if rows != m.summary.SupportVectors {
		p.failf("it has %d support vectors but total_sv is %d; copy it again", rows, m.summary.SupportVectors)
	}
	m.coef = dense.Transpose(dense.Of(rows, rivals, coef))
	return entries
}

// compress takes a row's indices in any order, and the last value of one that is repeated.
func compress(entries []entry, rows int, opts *LIBSVMOptions) (vectors *sparse.Matrix, firstIndex int, err error) {
	firstIndex, lastIndex := 1, 0
	for _, e := range entries {
		firstIndex, lastIndex = min(firstIndex, e.index), max(lastIndex, e.index)
	}
	used := lastIndex - firstIndex + 1
	columns := max(cmp.Or(opts.Columns, max(used, 1)), opts.LastIndex-firstIndex+1)
	if columns < used {
		return nil, 0, check.Optionf("the LIBSVM model uses %d columns, more than the %d given; "+
			"raise the number or leave it unset", used, columns)
	}
	if columns > sparse.MaxColumns {
		return nil, 0, check.Inputf("the LIBSVM model would have %d columns, over the limit of %d; renumber its indices",
			columns, sparse.MaxColumns)
	}
	const copies = 3 // as read, in order, and by column
	what := fmt.Sprintf("storing %d support vectors with %d values", rows, len(entries))
	if err := memory.Check(copies*sparse.EntryBytes*float64(len(entries)), opts.MaxMemory, what, "raise the limit"); err != nil {
		return nil, 0, err
	}
	slices.SortStableFunc(entries, func(a, b entry) int { return cmp.Or(a.row-b.row, a.index-b.index) })
	vectors = sparse.New(columns)
	var r sparse.Row
	for row := range rows {
		r.Index, r.Value = r.Index[:0], r.Value[:0]
		for ; len(entries) > 0 && entries[0].row == row; entries = entries[1:] {
			if e := entries[0]; len(entries) == 1 || entries[1].row != row || entries[1].index != e.index {
				r.Index, r.Value = append(r.Index, int32(e.index-firstIndex)), append(r.Value, e.value)
			}
		}
		vectors.Append(r)
	}
	return vectors, firstIndex, nil
}
