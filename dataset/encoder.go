package dataset

import (
	"slices"
	"sort"

	"github.com/kernelnet/kernelnet/fault"
	"github.com/kernelnet/kernelnet/internal/base/cell"
	"github.com/kernelnet/kernelnet/internal/base/check"
)

// EncoderOptions overrides the guesses of [NewEncoder]. Nil options are valid.
type EncoderOptions struct {
	// Label names the column to be predicted, which is not encoded. If it is
	// empty, the table has no label.
	Label string
	// Use names the only columns to encode, in order. Nil means all of them.
	Use []string
	// Ignore names columns to leave out.
	Ignore []string
	// Categorical and Numeric name columns to encode as categories or as
	// numbers, whatever they look like. As a number, a date is its place in time, in days.
	Categorical, Numeric []string
	// Text names columns to encode as free text, which only EveryColumn does unasked.
	Text []string
	// Exposure names a column whose numbers stay as they are. Each of its cells must be above 0.
	Exposure string
	// NoScale leaves numbers as they are, instead of standardising them.
	NoScale bool
	// EveryColumn encodes for a method that learns each column's own shape, as the
	// default network does. Dates and free text are used, a category of over 32 levels becomes
	// a [Code], missing cells are told apart, and wild values do not set a column's scale.
	EveryColumn bool
	// FollowDates, without EveryColumn, encodes those parts of each date that the Label
	// follows: its trend and the calendar's cycles. Otherwise a date must be named in Numeric.
	FollowDates bool
	// KeepConstant makes any change in a column that was constant in training a large one, instead of none.
	KeepConstant bool
	// MaxMemory bounds an encoded matrix, in bytes. Zero means automatic.
	MaxMemory int64

	// OwnMissing tells that the caller deals with missing cells itself. The notes then
	// say nothing of filling them, and call no column constant that has some.
	OwnMissing bool
	// Counts is for a table that is a sample of a larger one. It returns how often each
	// spelling occurs in a column of the whole, or nil to go by the sample. A category
	// that the sample missed is then known all the same.
	Counts func(column string) map[string]int
	// WholeRows is then the number of that table's rows.
	WholeRows int
}

// Encoder turns rows of a table into rows of numbers, the same way in training
// and ever after. It is immutable and safe for concurrent use.
//
// Numbers are standardised, and text is one-hot encoded. A missing cell or an
// unseen category takes the training mean of its encoded columns, except as each
// [Kind] says for EveryColumn. A column that was constant in training stays
// constant, so it cannot change a prediction.
type Encoder struct {
	inputs    []input
	width     int
	sparse    bool       // some input is wide
	layout    []string   // every column of the training table
	byName    cell.Names // of the layout
	label     string
	reading   Reading
	marks     missingMarks
	notes     check.Notes
	maxMemory int64
}

// Kind says how a column is encoded.
type Kind int

const (
	// Number is one column, standardised unless the options say otherwise. Under
	// EveryColumn, if training had missing cells, a second column is 1 for those.
	Number Kind = iota
	// Category is a column of zeros and ones for each category. Under EveryColumn,
	// if training had missing cells, they are a last category.
	Category
	// Code is a category of too many levels for that. It is one column with the level's
	// position, from 0, or −1 if training did not have it. Missing cells are a last category.
	Code
	// Date is standardised columns for the trend and the calendar's cycles, or for
	// a time of day alone. Missing cells get a last column, as a Number's do.
	Date
	// Text is 2¹⁸ columns into which the words of free text are hashed, with TF-IDF
	// weights of unit length. A missing cell has no words. Use [Encoder.EncodeSparse].
	Text
	// Sparse is the columns of the matrix in a table from [FromSparse]. They stay as they
	// are, but one with a value past 10 is divided by its largest. Use [Encoder.EncodeSparse].
	Sparse
)

// Input describes a column that an [Encoder] reads.
type Input struct {
	Name       string
	Kind       Kind
	Categories []string // of a Category or a Code
	// The column becomes Width encoded columns, from the one at Offset on.
	Offset, Width int
	// FirstIndex is the index by which text names the first column of a Sparse input.
	FirstIndex int
}

// input is a column of the table with its encoding.
type input struct {
	Input
	encoding
	outputs []output // nil for a wide encoding
}

// encoding is what was learned of one column. Each kind has its own, in the file
// of its name.
type encoding interface {
	// describe returns the Kind and the Categories, and the encoded columns.
	describe() (Input, []output)
	// put encodes a cell in dst, which has an element for each encoded column.
	put(dst []float64, v value) outcome
	// save returns the numbers to be saved, and fills in what else the kind needs.
	save(s *savedInput) []float64
}

// missingOutput is the column that is 1 for a missing cell.
var missingOutput = output{" (missing)", 0, 1}

// output describes an encoded column, as [Encoder.Names] and [Encoder.Scaling] do.
type output struct {
	suffix       string // of the input's name
	shift, scale float64
}

func (e *Encoder) add(name string, enc encoding) {
	in, outputs := enc.describe()
	e.sparse = e.sparse || in.Kind == Text || in.Kind == Sparse
	in.Name, in.Offset, in.Width = name, e.width, max(in.Width, len(outputs))
	e.inputs, e.width = append(e.inputs, input{in, enc, outputs}), e.width+in.Width
}

// Notes says, a line each, what was guessed, left out or filled in training.
func (e *Encoder) Notes() []string { return e.notes.Texts() }

// Messages returns the [Encoder.Notes] in a form that a program can reword.
func (e *Encoder) Messages() []fault.Message { return slices.Clone(e.notes) }

// Width returns the number of encoded columns.
func (e *Encoder) Width() int { return e.width }

// Inputs returns the columns that the encoder reads, in order.
func (e *Encoder) Inputs() (inputs []Input) {
	for _, in := range e.inputs {
		in.Categories = slices.Clone(in.Categories)
		inputs = append(inputs, in.Input)
	}
	return inputs
}

// Sources returns, for each encoded column, its index in [Encoder.Inputs].
func (e *Encoder) Sources() (sources []int) {
	for k, in := range e.inputs {
		sources = append(sources, slices.Repeat([]int{k}, in.Width)...)
	}
	return sources
}

// Names returns the names of the encoded columns, such as "mass" and "tree=oak".
func (e *Encoder) Names() (names []string) {
	for j := range e.width {
		names = append(names, e.Name(j))
	}
	return names
}

// Name returns the name of one encoded column, counted from 0, without listing all the
// [Encoder.Names], of which a sparse encoder has very many. It panics if there is no such column.
func (e *Encoder) Name(column int) string {
	in := &e.inputs[sort.Search(len(e.inputs), func(k int) bool { return e.inputs[k].Offset+e.inputs[k].Width > column })]
	if enc, ok := in.encoding.(wide); ok {
		return enc.name(in.Name, column-in.Offset)
	}
	return in.Name + in.outputs[column-in.Offset].suffix
}

// Scaling returns, for each encoded column, the shift and the scale with which a
// number v becomes (v − shift)/scale. A column of codes, or of zeros and ones, has
// 0 and 1. A scale of zero marks a column that was constant in training, and
// stays so.
func (e *Encoder) Scaling() (shift, scale []float64) {
	shift, scale = make([]float64, e.width), slices.Repeat([]float64{1}, e.width)
	for _, in := range e.inputs {
		for j, out := range in.outputs {
			shift[in.Offset+j], scale[in.Offset+j] = out.shift, out.scale
		}
		if enc, ok := in.encoding.(*sparseRow); ok {
			for k, j := range enc.scales.Index {
				scale[in.Offset+int(j)] = enc.scales.Value[k]
			}
		}
	}
	return shift, scale
}

// Unscaled returns a copy of e that leaves numbers in their own units. If e
// standardises them, the copy still subtracts their mean.
func (e *Encoder) Unscaled() *Encoder {
	c := *e
	c.inputs, c.width = nil, 0
	for _, in := range e.inputs {
		if n, ok := in.encoding.(*number); ok && n.scale != 0 {
			unscaled := *n
			unscaled.scale, in.encoding = 1, &unscaled
		} else if d, ok := in.encoding.(*date); ok {
			in.encoding = d.unscaled()
		} else if s, ok := in.encoding.(*sparseRow); ok {
			in.encoding = &sparseRow{width: s.width, first: s.first}
		}
		c.add(in.Name, in.encoding)
	}
	return &c
}

// Layout returns the names of all the training table's columns, in order, and
// which was the label. It lets a caller name columns that come without a header.
func (e *Encoder) Layout() (names []string, label string) { return slices.Clone(e.layout), e.label }
