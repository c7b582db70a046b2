package dataset

import (
	"fmt"
	"math"
	"slices"

	"github.com/kernelnet/kernelnet/fault"
	"github.com/kernelnet/kernelnet/internal/base/cell"
	"github.com/kernelnet/kernelnet/internal/base/check"
)

const (
	maxCategories = 1000 // in one column
	// minScale keeps the reciprocal of a standard deviation finite.
	minScale = 1e-300

	datesRemedy = "write them as numbers, such as days or years since a start"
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
	// numbers, whatever they look like.
	Categorical, Numeric []string
	// NoScale leaves numbers as they are, instead of standardising them.
	NoScale bool
	// MaxMemory bounds an encoded matrix, in bytes. Zero means automatic.
	MaxMemory int64
}

// Encoder turns rows of a table into rows of numbers, the same way in training
// and ever after. It is immutable and safe for concurrent use.
//
// Numbers are standardised, and text is one-hot encoded. A missing cell or an
// unseen category takes the training mean of its encoded columns. A column that
// was constant in training stays constant, so it cannot change a prediction.
type Encoder struct {
	inputs    []input
	layout    []string // every column of the training table
	label     string
	width     int
	notes     check.Notes
	maxMemory int64
}

// input is the encoding of one column of the table.
type input struct {
	name   string
	offset int // of its first encoded column

	// A number v becomes (v-shift)/scale, and a missing one fill. A scale of
	// zero marks a constant column, which always becomes fill.
	shift, scale, fill float64

	categories []string
	shares     []float64
	index      levelIndex
}

// NewEncoder learns an encoding from t, which must hold training rows only.
// Columns of dates or IDs are left out, as [Encoder.Notes] reports.
func NewEncoder(t *Table, opts *EncoderOptions) (*Encoder, error) {
	if opts == nil {
		opts = &EncoderOptions{}
	}
	if t == nil || t.n == 0 {
		return nil, check.Inputf("the table has no rows; give it at least one")
	}
	order, roles, err := assignRoles(t, opts)
	if err != nil {
		return nil, err
	}
	e := &Encoder{layout: t.Names(), maxMemory: opts.MaxMemory}
	found := findings{columns: map[finding][]string{}}
	for j, r := range roles {
		if r == roleLabel {
			e.label = e.layout[j]
		}
	}
	for _, j := range order {
		if roles[j] == roleIgnored || roles[j] == roleLabel {
			continue
		}
		in, err := learn(t, t.column(j), roles[j], !opts.NoScale, &found)
		if err != nil {
			return nil, err
		}
		if in != nil {
			e.add(*in)
		}
	}
	e.notes = found.notes()
	if e.width == 0 {
		reason := "it has only the label; if the columns ran together, give --delimiter"
		if dates := found.columns[foundDates]; dates != nil {
			reason = "dates are left out (" + cell.List(dates) + "); " + datesRemedy
		} else if len(e.notes) > 0 {
			reason = e.notes[0].Text
		} else if len(opts.Ignore) > 0 {
			reason = "all are ignored; name fewer in --ignore"
		}
		return nil, check.Inputf("%s has no input column to use: %s", t.title(), reason)
	}
	return e, nil
}

func (e *Encoder) add(in input) {
	in.offset = e.width
	if in.categories != nil {
		in.index = indexLevels(in.categories)
	}
	e.width += max(1, len(in.categories))
	e.inputs = append(e.inputs, in)
}

type role int

const (
	roleGuessed role = iota
	roleChosen       // used, of a kind to be guessed
	roleCategorical
	roleNumeric
	roleIgnored
	roleLabel
)

// assignRoles returns the columns to consider, in order, and the role of each column.
func assignRoles(t *Table, opts *EncoderOptions) (order []int, roles []role, err error) {
	var label []string
	if opts.Label != "" {
		label = []string{opts.Label}
	}
	roles = make([]role, len(t.columns))
	for i, names := range [][]string{opts.Use, opts.Categorical, opts.Numeric, opts.Ignore, label} {
		r := roleChosen + role(i)
		for _, name := range names {
			j, err := t.find(name)
			switch {
			case err != nil:
				return nil, nil, err
			case r == roleNumeric && roles[j] == roleCategorical:
				return nil, nil, check.Optionf("column %s is given as both categorical and numeric; choose one", cell.Quote(name))
			case r == roleChosen && roles[j] == roleGuessed:
				order = append(order, j)
			}
			roles[j] = r
		}
	}
	if len(opts.Use) == 0 {
		for j := range roles {
			order = append(order, j)
		}
	}
	return order, roles, nil
}

// learn returns the encoding of c, or nil if it is left out.
func learn(t *Table, c Column, r role, standardise bool, found *findings) (*input, error) {
	p := profileOf(c, t.n)
	switch {
	case p.numbers+p.words == 0:
		found.add(foundEmpty, c.Name)
		return nil, nil
	case r == roleCategorical:
	case p.words > p.numbers && r == roleNumeric && looksLikeDates(c):
		return nil, check.Inputf("column %s holds dates; %s, or name the column in --categorical", cell.Quote(c.Name), datesRemedy)
	case p.words > 0 && (r == roleNumeric || p.hasStrayWords(c)):
		return nil, strayWord(t.Place(p.firstWord), c.Name, c.Text(p.firstWord),
			"correct the cell, mark such cells with --missing, or name the column in --categorical or --ignore")
	case p.words == 0 && r == roleGuessed && looksLikeSerial(c):
		found.add(foundSerial, c.Name)
		return nil, nil
	case p.words == 0:
		// Beside a label alone, such a column is the time of a series.
		if r == roleGuessed && len(t.columns) > 2 && countsRows(c) {
			found.add(foundCounter, c.Name)
		}
		found.fill(c.Name, t.n-p.numbers)
		return learnNumbers(t, c, standardise, found)
	case looksLikeDates(c):
		if r == roleChosen {
			return nil, check.Inputf("column %s holds dates; %s, or name the column in --categorical", cell.Quote(c.Name), datesRemedy)
		}
		found.add(foundDates, c.Name)
		return nil, nil
	case looksLikeQuantities(c):
		return nil, strayWord(t.Place(p.firstWord), c.Name, c.Text(p.firstWord),
			"write the column as plain numbers, without units or decimal commas, or name it in --categorical or --ignore")
	}
	return learnCategories(c, t.n, r, found)
}

func learnNumbers(t *Table, c Column, standardise bool, found *findings) (*input, error) {
	// Summing offsets from one value keeps the digits of a column far from zero.
	origin := c.Numbers[slices.IndexFunc(c.Numbers, func(v float64) bool { return !math.IsNaN(v) })]
	var sum, count, reach float64
	for i, v := range c.Numbers {
		if math.IsNaN(v) {
			continue
		}
		if math.Abs(v) > check.MaxMagnitude {
			return nil, unusable(t.Place(i), c.Name, v)
		}
		sum += v - origin
		count++
		if d := math.Abs(v - origin); d > reach {
			reach = d
		}
	}
	mean := origin + sum/count
	in := &input{name: c.Name, scale: 1, fill: mean}
	if standardise {
		in.shift, in.fill = mean, 0
	}
	// Standardising would blow differences in the last bit up to unit variance.
	if reach < minScale || standardise && reach <= 0x1p-51*math.Abs(mean) {
		found.add(foundConstant, c.Name)
		in.scale = 0
	} else if standardise {
		var squares float64
		for _, v := range c.Numbers {
			if d := (v - mean) / reach; !math.IsNaN(d) {
				squares += float64(d * d) // unfused, for the same bits on every platform
			}
		}
		in.scale = reach * math.Sqrt(squares/count)
	}
	return in, nil
}

func learnCategories(c Column, n int, r role, found *findings) (*input, error) {
	categories, index := levelsOf(c, n, r == roleCategorical)
	shares, present := make([]float64, len(categories)), 0
	for _, k := range index {
		if k >= 0 {
			shares[k]++
			present++
		}
	}
	if r == roleGuessed && mostlyDistinct(len(categories), present) {
		found.add(foundID, c.Name)
		return nil, nil
	}
	if len(categories) > maxCategories {
		if r == roleGuessed {
			found.add(foundTooMany, c.Name)
			return nil, nil
		}
		return nil, check.Inputf("column %s has %d categories, over the limit of %d; merge the rare ones, or leave it out with --ignore", cell.Quote(c.Name), len(categories), maxCategories)
	}
	for k := range shares {
		shares[k] /= float64(present)
	}
	if r != roleCategorical {
		found.add(foundCategories, c.Name)
		if hasLookalikes(categories) {
			found.add(foundLookalikes, c.Name)
		}
	}
	found.fill(c.Name, n-present)
	return &input{name: c.Name, categories: categories, shares: shares}, nil
}

// finding is a kind of column that the notes mention.
type finding int

const (
	foundDates finding = iota
	foundID
	foundSerial
	foundCounter
	foundTooMany
	foundEmpty
	foundCategories
	foundLookalikes
	foundConstant
	foundMissing
)

type findings struct {
	columns map[finding][]string
	filled  int
}

func (f *findings) add(kind finding, column string) {
	f.columns[kind] = append(f.columns[kind], column)
}

func (f *findings) fill(column string, cells int) {
	if cells > 0 {
		f.add(foundMissing, column)
		f.filled += cells
	}
}

func (f *findings) notes() (notes check.Notes) {
	for kind, format := range []string{
		foundDates:      "left out as dates: %s (--categorical keeps a column)",
		foundID:         "left out as IDs, since nearly every value differs: %s (--categorical keeps a column)",
		foundSerial:     "left out as row IDs: %s (--numeric keeps a column)",
		foundCounter:    "used as numbers, though they count the rows: %s (--ignore leaves out an ID)",
		foundTooMany:    "left out as IDs, with over " + fmt.Sprint(maxCategories) + " distinct values: %s",
		foundEmpty:      "left out as empty: %s",
		foundCategories: "read as categories: %s",
		foundLookalikes: "some categories differ only in letter case, width or a final full stop, and were kept apart, in %s",
		foundConstant:   "constant, and so without effect: %s",
		foundMissing:    "filled " + cell.Count(f.filled, "missing cell") + " with the training mean, in %s",
	} {
		if names := f.columns[finding(kind)]; names != nil {
			notes.Addf(format, cell.List(names))
		}
	}
	return notes
}

// Notes says, a line each, what was guessed, left out or filled in training.
func (e *Encoder) Notes() []string { return e.notes.Texts() }

// Messages returns the notes with the options that they name as fields.
func (e *Encoder) Messages() []fault.Message { return slices.Clone(e.notes) }

// Width returns the number of encoded columns.
func (e *Encoder) Width() int { return e.width }

// Input describes a column that an [Encoder] reads.
type Input struct {
	Name       string
	Categories []string // nil for a numeric column
}

// Inputs returns the columns that the encoder reads, in order.
func (e *Encoder) Inputs() []Input {
	inputs := make([]Input, len(e.inputs))
	for k, in := range e.inputs {
		inputs[k] = Input{in.name, slices.Clone(in.categories)}
	}
	return inputs
}

// Sources returns, for each encoded column, its index in [Encoder.Inputs].
func (e *Encoder) Sources() []int {
	sources := make([]int, 0, e.width)
	for k, in := range e.inputs {
		for range max(1, len(in.categories)) {
			sources = append(sources, k)
		}
	}
	return sources
}

// Names returns the names of the encoded columns, such as "mass" and "tree=oak".
func (e *Encoder) Names() []string {
	names := make([]string, 0, e.width)
	for _, in := range e.inputs {
		if in.categories == nil {
			names = append(names, in.name)
		}
		for _, category := range in.categories {
			names = append(names, in.name+"="+category)
		}
	}
	return names
}

// Layout returns the names of all the training table's columns, in order, and
// which was the label. It lets a caller name columns that come without a header.
func (e *Encoder) Layout() (names []string, label string) { return slices.Clone(e.layout), e.label }
