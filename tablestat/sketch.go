package tablestat

import (
	"cmp"
	"fmt"
	"hash/fnv"
	"math"
	"math/bits"
	"slices"
	"strings"
	"time"
	"unicode"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/internal/base/cell"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/engine/multiscale"
)

// A sketch stands in, in a check for drift, for a column whose values are too many to be
// categories. Each cell gives a form, such as "date" or "letters and digits", which is
// tested as a category, and tokens: hashes of the cell, or of a few of its words. Later
// dates and fresh IDs have the forms of the old ones, and tokens that are as seldom repeated.
type sketch struct {
	Column string     `json:"column"`
	Kind   sketchKind `json:"kind"`
}

type sketchKind string

const (
	dateSketch sketchKind = "date"
	codeSketch sketchKind = "code" // of IDs, and of large categories
	textSketch sketchKind = "text"
)

// tokenCounts has every kind of sketch.
var tokenCounts = map[sketchKind]int{dateSketch: 0, codeSketch: 1, textSketch: 3}

// kindOf returns the sketch that a column needs, if any: for dates, for numbers that count
// the rows, and for words that seldom repeat or have more than so many values.
func kindOf(c dataset.Column, rows int, dated bool, mostCategories int) sketchKind {
	if dated {
		return dateSketch
	}
	distinct, cells, words, runs := map[string]bool{}, 0, 0, 0
	for row, text := range c.Texts {
		if text != "" && math.IsNaN(c.Number(row)) {
			distinct[text], cells, words = true, cells+1, words+1+strings.Count(text, " ")
			if row == 0 || text != c.Texts[row-1] {
				runs++
			}
		}
	}
	numbers := c.Numbers
	if slices.ContainsFunc(numbers, math.IsNaN) {
		numbers = dense.WithoutNaN(numbers)
	}
	// An ID of a few neighbouring rows, such as the lines of an order, never comes back.
	const many, fewRows = 20, 20
	seldom := len(distinct) == cells && cells >= 8 ||
		len(distinct) > many && (2*len(distinct) > cells || runs == len(distinct) && cells <= fewRows*runs)
	switch {
	case len(numbers) > cells && countsRows(c.Name, numbers):
		return codeSketch
	case len(numbers) > cells || !seldom && len(distinct) <= mostCategories:
		return ""
	case 2*words > 3*cells || slices.ContainsFunc(c.Texts[:min(rows, 100)], isUnspaced):
		return textSketch
	}
	return codeSketch
}

// countsRows reports whether numbers are IDs or a clock: whole, and either distinct or in
// order under the name of an ID, or else rising or falling at a steady pace.
func countsRows(name string, numbers []float64) bool {
	if len(numbers) < 4 || slices.ContainsFunc(numbers, func(v float64) bool { return v != math.Trunc(v) }) {
		return false
	}
	named, ordered := cell.NamesID(name), multiscale.Keys(dense.Of(len(numbers), 1, numbers)) != nil
	if !named && (!ordered || len(numbers) < 20) {
		return false
	}
	distinct := len(slices.Compact(slices.Sorted(slices.Values(numbers))))
	if named {
		return 10*distinct >= 9*len(numbers) || ordered && distinct > 20
	}
	places := floats.Span(make([]float64, len(numbers)), 0, 1)
	return 10*distinct >= 9*len(numbers) && math.Abs(stat.Correlation(numbers, places, nil)) > 0.99
}

func isUnspaced(text string) bool {
	return strings.ContainsFunc(text, func(r rune) bool {
		return r > unicode.MaxLatin1 && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai)
	})
}

// wordsOf cuts a text into words, or into characters where its script has no spaces.
func wordsOf(text string) []string {
	if text = strings.ToLower(text); isUnspaced(text) {
		return strings.Split(text, "")
	}
	return strings.FieldsFunc(text, func(r rune) bool { return !unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark) })
}

// form returns that of a cell that is not blank.
func (s sketch) form(text string) string {
	if s.Kind == dateSketch {
		for _, order := range cell.Orders {
			if d, ok := cell.ParseDate(text, order); ok {
				return formOfDate(d)
			}
		}
	}
	_, number := cell.Number(text)
	letters, digits := !number && strings.ContainsFunc(text, unicode.IsLetter), strings.ContainsFunc(text, unicode.IsDigit)
	switch {
	case !letters && !digits:
		return "marks"
	case s.Kind == textSketch:
		return fmt.Sprintf("under %d words", 1<<bits.Len(uint(len(wordsOf(text)))))
	case letters && digits:
		return "letters and digits"
	case letters:
		return "letters"
	}
	return "digits"
}

func formOfDate(d cell.Date) string {
	t := time.Unix(int64(d.Clock), 0).UTC()
	if !d.HasDay {
		return fmt.Sprintf("from %d o'clock", t.Hour()/3*3)
	}
	// Programs write these for no date.
	if year := t.Year(); year <= 1900 || year >= 9999 || year == 1970 && t.YearDay() == 1 {
		return "placeholder"
	}
	return "date"
}

// tokens returns a list for each of the sketch's tokens, with NaN for a blank cell.
func (s sketch) tokens(c dataset.Column, rows int) [][]float64 {
	tokens := make([][]float64, tokenCounts[s.Kind])
	for row := 0; row < rows && len(tokens) > 0; row++ {
		text := c.Text(row)
		if v, ok := cell.Number(text); ok && math.Abs(v) < 1<<53 {
			text = cell.Format(v)
		}
		var words []string
		if s.Kind == textSketch {
			words = wordsOf(text)
		}
		// The cell's own hash says where among its words to start.
		whole := hashOf(strings.ToLower(text))
		for k := range tokens {
			token := whole
			if text == "" {
				token = math.NaN()
			} else if n := len(words); n > 0 {
				token = hashOf(words[(int(math.Mod(whole, float64(n)))+k*n/len(tokens))%n])
			}
			tokens[k] = append(tokens[k], token)
		}
	}
	return tokens
}

// hashOf returns a whole number below 2⁴⁰. It is part of the format of a saved monitor.
func hashOf(text string) float64 {
	h := fnv.New64a()
	h.Write([]byte(text))
	return float64((h.Sum64() ^ h.Sum64()>>24) % (1 << 40))
}

// withForms returns t with the forms of the sketched columns in the place of their cells,
// and the given text in that of their blanks.
func withForms(t *dataset.Table, sketches []sketch, blank string) (*dataset.Table, error) {
	if sketches == nil {
		return t, nil
	}
	columns, index := t.Columns(), cell.IndexNames(t.Names())
	for _, s := range sketches {
		c, err := t.Column(s.Column)
		if err != nil {
			return nil, err
		}
		forms := slices.Repeat([]string{blank}, t.Len())
		for row := range forms {
			if text := c.Text(row); text != "" {
				forms[row] = s.form(text)
			}
		}
		j, _ := index.Find(c.Name)
		columns[j] = dataset.Column{Name: c.Name, Texts: forms}
	}
	sketched, err := dataset.New(columns...)
	if err != nil {
		return nil, err
	}
	var file string
	var lines []int
	for row := range t.Len() {
		place := t.Locate(row)
		if file = place.File; place.Line > 0 {
			lines = append(lines, place.Line)
		}
	}
	return sketched.WithReading(t.Reading()).WithSource(file, lines), nil
}

// sketchColumns finds which of the named columns need a sketch, by their cells in the
// reference, and gives the frame their forms. It returns the table as it was.
func (f *frame) sketchColumns(reference *dataset.Table, names []string, mostCategories int) (*dataset.Table, error) {
	categorical, errCategorical := f.spelled(f.Categorical)
	numeric, errNumeric := f.spelled(f.Numeric)
	if err := cmp.Or(errCategorical, errNumeric); err != nil {
		return nil, err
	}
	dates := cell.IndexNames(reference.Dates())
	for _, name := range names {
		c, err := reference.Column(name)
		if err != nil {
			return nil, err
		}
		_, dated := dates.Find(name)
		kind := kindOf(c, reference.Len(), dated, mostCategories)
		switch declared := slices.Contains(categorical, name); {
		case slices.Contains(numeric, name), len(names) == 1 && c.Texts == nil && !declared:
			continue
		case declared && countDistinct(c, reference.Len()) <= mostCategories:
			continue
		case declared:
			kind = codeSketch
		}
		if kind != "" {
			f.sketches = append(f.sketches, sketch{name, kind})
		}
	}
	whole := f.table
	if err := f.takeForms(whole); err != nil {
		return nil, err
	}
	// What the encoder still cannot take is sketched too. Its errors are for later.
	if guessed := len(f.sketches); f.learn(nil, "") == nil {
		for _, name := range names {
			if f.input(name).Width == 0 && len(f.blanks(name)) < f.table.Len() {
				f.sketches = append(f.sketches, sketch{name, codeSketch})
			}
		}
		if len(f.sketches) > guessed {
			return whole, f.takeForms(whole)
		}
	}
	return whole, nil
}

func (f *frame) takeForms(whole *dataset.Table) (err error) {
	for _, s := range f.sketches {
		f.Categorical = append(slices.Clip(f.Categorical), s.Column)
	}
	f.table, err = withForms(whole, f.sketches, f.blankForm())
	return err
}

// blankForm is empty where a test counts a missing cell as a value. Elsewhere that would
// lose the row.
func (f *frame) blankForm() string {
	if f.robust() {
		return ""
	}
	return "blank"
}

func countDistinct(c dataset.Column, rows int) int {
	distinct := map[string]bool{}
	for row := range rows {
		distinct[c.Text(row)] = true
	}
	return len(distinct)
}

func (f *frame) isSketched(name string) bool {
	return slices.ContainsFunc(f.sketches, func(s sketch) bool { return s.Column == name })
}
