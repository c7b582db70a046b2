package cli

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/memory"
	"github.com/kernelnet/kernelnet/internal/structured"
	"github.com/kernelnet/kernelnet/kernelmat"
)

// observations are the complete rows of a table, as the statistical tests read
// them. Filling a missing cell, as a model does, would invent dependence.
type observations struct {
	table   *dataset.Table
	kept    []int // each row's number in the table that was read
	dropped int

	x     *mat.Dense // the encoded columns, if there are any
	names []string   // of the columns in x
	spans map[string]span
}

// span is the place of one column among the encoded ones.
type span struct {
	lo, hi      int
	categorical bool
}

// observe encodes some columns and leaves others, of text or graphs, as they are.
// If neither list names any, it takes all that are of use.
func (a *app) observe(t *dataset.Table, r *readFlags, encode, asIs []string) (*observations, error) {
	options := a.encoderOptions(r)
	options.Use = encode
	encoding := len(encode) > 0 || len(asIs) == 0
	var encoder *dataset.Encoder
	var inputs []dataset.Input
	var err error
	if encoding {
		if encoder, err = dataset.NewEncoder(t, options); err != nil {
			return nil, err
		}
		inputs = encoder.Inputs()
	}
	for _, name := range asIs {
		inputs = append(inputs, dataset.Input{Name: name, Categories: []string{}})
	}
	o := &observations{table: t, spans: map[string]span{}}
	if err := a.dropIncomplete(o, inputs); err != nil || !encoding {
		return o, err
	}
	if o.dropped > 0 {
		if encoder, err = dataset.NewEncoder(o.table, options); err != nil {
			return nil, err
		}
	}
	a.messages(encoder.Messages())
	if o.x, err = encoder.Encode(o.table, nil); err != nil {
		return nil, err
	}
	o.names, o.spans = spansOf(encoder)
	for _, name := range encode {
		if _, ok := o.spans[name]; !ok {
			return nil, check.Inputf("column %q is ignored or holds nothing to compare; name another", name)
		}
	}
	return o, nil
}

func spansOf(encoder *dataset.Encoder) (names []string, spans map[string]span) {
	spans, at := map[string]span{}, 0
	for _, in := range encoder.Inputs() {
		width := max(1, len(in.Categories))
		names, spans[in.Name] = append(names, in.Name), span{at, at + width, in.Categories != nil}
		at += width
	}
	return names, spans
}

func (a *app) dropIncomplete(o *observations, inputs []dataset.Input) error {
	incomplete := make([]bool, o.table.Len())
	worst, most := "", 0
	for _, in := range inputs {
		column, err := o.table.Column(in.Name)
		if err != nil {
			return err
		}
		missing := 0
		for row := range incomplete {
			if math.IsNaN(column.Number(row)) && (in.Categories == nil || column.Text(row) == "") {
				incomplete[row] = true
				missing++
			}
		}
		if missing > most {
			worst, most = in.Name, missing
		}
	}
	o.kept = make([]int, 0, len(incomplete))
	for row, drop := range incomplete {
		if !drop {
			o.kept = append(o.kept, row)
		}
	}
	if o.dropped = len(incomplete) - len(o.kept); len(o.kept) == 0 {
		return check.Inputf("every row has a missing cell; leave out sparse columns such as %q with --ignore", worst)
	}
	if o.dropped > 0 {
		a.notef("left out %d of %d rows, which have a missing cell (%d in %q)", o.dropped, len(incomplete), most, worst)
		o.table = o.table.Rows(o.kept)
	}
	return nil
}

// bytes is about what the rows take during a test.
func (o *observations) bytes() float64 {
	// The encoding, each variable or sample cut from it, the samples pooled, and
	// what the kernels keep of them.
	const copies = 5
	width := len(o.table.Names()) + 1 // with kept
	if o.x != nil {
		width += copies * o.x.RawMatrix().Cols
	}
	return memory.Floats(len(o.kept)+o.dropped, width)
}

// matrix returns the encoding of the named columns.
func (o *observations) matrix(names ...string) *mat.Dense {
	x := o.x.RawMatrix()
	if slices.Equal(names, o.names) {
		return o.x
	}
	width := 0
	for _, name := range names {
		width += o.spans[name].hi - o.spans[name].lo
	}
	picked, at := dense.New(x.Rows, width), 0
	for _, name := range names {
		s := o.spans[name]
		dense.Copy(dense.Slice(picked, 0, x.Rows, at, width), dense.Slice(x, 0, x.Rows, s.lo, s.hi))
		at += s.hi - s.lo
	}
	return dense.Mat(picked)
}

func (o *observations) categorical(names []string) bool {
	return len(names) == 1 && o.spans[names[0]].categorical
}

func (o *observations) texts(name string) ([]string, error) { return structured.Strings(o.table, name) }

func (o *observations) graphs(name string) ([]kernelmat.Graph, error) {
	return structured.Graphs(o.table, name)
}

// parse returns the kernel that the flags give, on rows, strings or graphs. It is
// nil if no flag was given.
func (k *kernelFlags) parse() (any, error) {
	expression, sigma := k.resolved()
	if expression == "" && sigma == 0 {
		return nil, nil
	}
	kernel, err := kernelmat.ParseAny(cmp.Or(expression, "gaussian"))
	if err != nil || sigma == 0 {
		return kernel, err
	}
	vector, ok := kernel.(kernelmat.Vector)
	if !ok || !kernelmat.NeedsBandwidth(vector) {
		return nil, check.Optionf("the kernel %s leaves no bandwidth for --sigma or --gamma to set; drop the flag", expression)
	}
	return kernelmat.WithBandwidth(vector, sigma), nil
}

// isVerbatim reports whether a kernel compares cells as they are, not their encoding.
func isVerbatim(kernel any) bool {
	_, vector := kernel.(kernelmat.Vector)
	return kernel != nil && !vector
}

// verbatimKernel returns the default kernel for a lone column of graphs or of free
// text, and nil for any other columns.
func verbatimKernel(t *dataset.Table, names []string, r *readFlags) any {
	if len(names) != 1 || slices.Contains(r.categorical, names[0]) || slices.Contains(r.numeric, names[0]) {
		return nil
	}
	column, err := t.Column(names[0])
	if err != nil || column.Texts == nil {
		return nil // the encoder reports an unknown name
	}
	words, cells := map[string]bool{}, 0
	for row := range t.Len() {
		text := column.Text(row)
		if text == "" {
			continue
		}
		if cells++; cells == 1 && names[0] == structured.GraphColumn && strings.Contains(text, "|") {
			return kernelmat.Normalized[kernelmat.Graph]{Kernel: kernelmat.WeisfeilerLehman{Rounds: 3}}
		}
		if math.IsNaN(column.Number(row)) {
			words[text] = true
		}
	}
	if len(words) >= 8 && 2*len(words) > cells {
		return kernelmat.Normalized[string]{Kernel: kernelmat.Spectrum{Length: 3}}
	}
	return nil
}
