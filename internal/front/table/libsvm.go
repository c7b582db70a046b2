package table

import (
	"bytes"
	"fmt"
	"math"
	"regexp"
	"strconv"

	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/internal/base/cell"
	"github.com/kernelnet/kernelnet/internal/base/check"
)

// libsvm reads lines of "label index:value …". The builder's first column is the
// label, and the rest follow by index, so that more can be added as they turn up.
type libsvm struct {
	lines   *lines
	base    int  // the index of the first feature column
	fixed   bool // whether a model has set the width
	folds   bool // whether the last column takes the length of its own index and all later ones
	hasZero bool
	seenOn  []int // the last line on which each column was given

	held *sparseRows // the features, unless they go straight to the builder's columns
}

var libsvmPair = regexp.MustCompile(`^(\d+|qid):[^:,;]+$`)

func libsvmFields(line []byte) [][]byte {
	line, _, _ = bytes.Cut(line, []byte{'#'})
	return bytes.Fields(line)
}

func looksLikeLIBSVM(sample [][]byte) bool {
	pairs := 0
	for _, line := range sample {
		fields := libsvmFields(line)
		for _, field := range fields[min(1, len(fields)):min(len(fields), 8)] {
			if !libsvmPair.Match(field) {
				return pairs >= 8 // enough to call it a faulty line
			}
			pairs++
		}
		if pairs == 0 && len(fields) > 0 && !isNumber(string(fields[0])) {
			return false // a header
		}
	}
	return pairs > 0
}

func openLIBSVM(l *lines, sample [][]byte, kind string, b *builder) (format, error) {
	f := &libsvm{lines: l, hasZero: kind == "libsvm0", fixed: b.opts.Like != nil}
	b.decimal = '.'
	names := []string{"label"}
	if kind == "libsvm1" {
		f.base = 1
	}
	if f.held = newSparseRows(sample, b.opts); f.fixed {
		if _, label := b.opts.Like.Layout(); label != "" {
			names[0] = label
		}
	}
	if f.fixed && f.held != nil {
		if kind != "libsvm0" && kind != "libsvm1" {
			f.base = f.held.first
		}
	} else if f.fixed {
		features := featureNames(b.opts.Like)
		names = append(names, features...)
		if index, ok := b.opts.Like.LaterIndex(); ok {
			names, f.folds = append(names, "x"+strconv.Itoa(index)), true
		}
		text := bytes.Join(sample, []byte{'\n'})
		has := func(index int) bool {
			return regexp.MustCompile(fmt.Sprintf(`(?m)^([^#\n]*\s)?%d:`, index)).Match(text)
		}
		switch first := append(features, "")[0]; {
		case kind == "libsvm0" || kind == "libsvm1" || first == "x0":
		case first == "x1" || !has(0) && has(len(features)):
			f.base = 1
		case !has(0):
			return nil, check.Inputf("%s does not show whether its indices start at 0 or 1; "+
				"give --format libsvm0 or --format libsvm1", b.name)
		}
	}
	f.seenOn = make([]int, len(names))
	err := b.setColumns(names)
	if err == nil {
		b.columns[0].spelled = true
	}
	return f, err
}

func (f *libsvm) readRow(b *builder) error {
	text, err := f.lines.nextFilled("#")
	if err != nil {
		return err
	}
	fields, line := bytes.Fields(text), f.lines.number
	var label []byte
	if !bytes.ContainsRune(fields[0], ':') {
		label, fields = fields[0], fields[1:]
	}
	b.setText(&b.columns[0], label, line)
	for _, field := range fields {
		if err := f.setPair(b, field, line); err != nil {
			return err
		}
	}
	if f.held != nil {
		if err := f.held.endRow(b, line, f.base); err != nil {
			return err
		}
	}
	b.endRow(line)
	return nil
}

func (f *libsvm) setPair(b *builder, field []byte, line int) error {
	key, value, _ := bytes.Cut(field, []byte{':'})
	if string(key) == "qid" {
		return nil
	}
	index, err := strconv.Atoi(string(key))
	v, ok := parsePlain(value, '.')
	if !ok && len(value) > 0 && cell.IsMissing(string(value)) {
		v, ok = math.NaN(), true
	} else if !ok {
		v, ok = cell.Number(string(value))
	}
	if err != nil || index < 0 || !ok {
		return check.Inputf("%s: %s is not an index:value pair; correct it, or give --format csv",
			b.at(line), cell.Quote(string(field)))
	}
	f.hasZero = f.hasZero || index == 0
	if index < f.base {
		return check.Inputf("%s has index 0, but the indices were taken to start at 1; "+
			"give --format libsvm0 if the first column is 0", b.at(line))
	}
	if f.held != nil {
		return f.held.add(b, line, index-f.base, v)
	}
	if last := &b.columns[len(b.columns)-1]; f.folds && index-f.base >= len(b.columns)-2 {
		if !math.IsNaN(v) {
			last.numbers[b.rows] = math.Hypot(last.numbers[b.rows], v)
		}
		return nil
	}
	if index-f.base >= len(b.columns)-1 {
		if f.fixed {
			b.note("ignored indices past the model's last column, first %d on line %d", index, line)
			return nil
		}
		if err := f.widen(b, index); err != nil {
			return err
		}
	}
	j := index - f.base + 1
	if f.seenOn[j] == line {
		return check.Inputf("%s gives index %d twice; keep one", b.at(line), index)
	}
	f.seenOn[j], b.columns[j].numbers[b.rows] = line, v
	return nil
}

// widen adds columns of zeros up to the given index.
func (f *libsvm) widen(b *builder, index int) error {
	if index > maxColumns {
		return tooWide(b.name)
	}
	width := index - f.base + 2
	b.beside += columnBytes * float64(width-len(b.columns))
	if err := b.checkMemory(float64(b.rows+1), 8*float64(width)); err != nil {
		return err
	}
	// Sparse rows make the estimate of the rows too costly to be wrong about.
	if room := max(b.rows+1, int(b.limit/(8*float64(width)))); room < b.capacity {
		b.capacity = room
	}
	for j := len(b.columns); j < width; j++ {
		name := "x" + strconv.Itoa(j-1+f.base)
		b.columns = append(b.columns, column{name: name, numbers: make([]float64, b.capacity)})
		f.seenOn = append(f.seenOn, 0)
	}
	return nil
}

// arrange puts the label last, and drops column 0 from a file that starts at 1.
func (f *libsvm) arrange(columns []dataset.Column) []dataset.Column {
	features := columns[1:]
	if !f.fixed && f.base == 0 && !f.hasZero && len(features) > 0 {
		features = features[1:]
	}
	return append(features, columns[0])
}
