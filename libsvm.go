package kernelnet

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/internal/base/cell"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/svm"
)

// maxLIBSVMColumns bounds the columns that an index in a file can call into being.
const maxLIBSVMColumns = 1 << 20

// ReadLIBSVM reads a LIBSVM model file. The model's columns are named after their
// indices, x1, x2, …, as those of a LIBSVM data file are, and its label is "label".
//
// If the training rows went through svm-scale, pass the file that its option -s
// wrote as scaling; the model then takes raw rows. Otherwise pass nil.
func ReadLIBSVM(model, scaling io.Reader, opts *svm.LIBSVMOptions) (*Model, error) {
	settings := *cmp.Or(opts, new(svm.LIBSVMOptions))
	var ranges map[int][2]float64
	if scaling != nil {
		var err error
		if ranges, err = readScaling(scaling); err != nil {
			return nil, err
		}
		for index := range ranges {
			settings.Columns = max(settings.Columns, index)
		}
	}
	imported, first, err := svm.ReadLIBSVM(model, &settings)
	if err != nil {
		return nil, err
	}
	if imported.Columns() > maxLIBSVMColumns {
		return nil, check.Inputf("the LIBSVM model has %d columns, over the limit of %d; renumber its indices", imported.Columns(), maxLIBSVMColumns)
	}
	m := &Model{method: SVM, label: "label", input: input{kind: rowSamples}}
	if m.input.encoder, err = indexEncoder(first, imported.Columns(), ranges, m.label); err != nil {
		return nil, err
	}
	for _, label := range imported.Classes() {
		m.classes = append(m.classes, strconv.Itoa(label))
	}
	if imported, err = imported.WithClasses(span(0, len(m.classes))); err != nil {
		return nil, err
	}
	m.estimator = machine{imported}
	return m, nil
}

// indexEncoder returns the encoder that takes each index's range to −1 and 1, or
// that changes nothing if ranges is nil. Standardising two rows does just that,
// and takes an empty range to 0, as svm-scale does.
func indexEncoder(first, width int, ranges map[int][2]float64, label string) (*dataset.Encoder, error) {
	opts := &dataset.EncoderOptions{Label: label}
	var columns []dataset.Column
	for index := first; index < first+width; index++ {
		ends := [2]float64{-1, 1}
		if ranges != nil {
			ends = ranges[index]
		}
		name := "x" + strconv.Itoa(index)
		columns, opts.Numeric = append(columns, dataset.Column{Name: name, Numbers: ends[:]}), append(opts.Numeric, name)
	}
	t, err := dataset.New(append(columns, dataset.Column{Name: label, Numbers: []float64{0, 1}})...)
	if err != nil {
		return nil, err
	}
	return dataset.NewEncoder(t, opts)
}

// readScaling reads svm-scale's file: "x", the two ends of the output, then an
// index and two ends for each column. It returns the values that become −1 and 1.
func readScaling(r io.Reader) (map[int][2]float64, error) {
	text, err := io.ReadAll(r)
	if err != nil {
		return nil, fmt.Errorf("reading the scaling: %w", err)
	}
	fields := strings.Fields(string(text))
	if len(fields) > 0 && fields[0] == "y" {
		return nil, check.ModelFilef("the scaling also scales the target, which is not supported; remove its first three lines, and scale the predictions back yourself")
	}
	malformed := check.ModelFilef("the scaling is not a file that svm-scale -s wrote; pass that file, or none")
	if len(fields) < 3 || fields[0] != "x" || len(fields)%3 != 0 {
		return nil, malformed
	}
	numbers := make([]float64, len(fields)-1)
	for i, field := range fields[1:] {
		if numbers[i], err = strconv.ParseFloat(field, 64); err != nil {
			return nil, malformed
		}
	}
	lower, upper := numbers[0], numbers[1]
	if check.Vector("", numbers) != nil || lower >= upper {
		return nil, malformed
	}
	ranges := map[int][2]float64{}
	for line := range slices.Chunk(numbers[2:], 3) {
		index, least, most := line[0], line[1], line[2]
		if index < 0 || index > maxLIBSVMColumns || index != math.Trunc(index) || least > most {
			return nil, malformed
		}
		slope := (most - least) / (upper - lower)
		ranges[int(index)] = [2]float64{least + (-1-lower)*slope, least + (1-lower)*slope}
	}
	return ranges, nil
}

// LIBSVMFiles is an SVM in the forms that LIBSVM's programs read.
type LIBSVMFiles struct {
	// Model is the file for svm-predict.
	Model []byte
	// Scaling is the file for svm-scale -r, through which rows must first pass. It
	// is nil if the model takes its numbers as they are.
	Scaling []byte
	// Columns names the column at each index, counted from FirstIndex.
	Columns    []string
	FirstIndex int
	// Labels holds the number that stands for each of [Model.Classes]: the class
	// itself if all are whole numbers, and otherwise its place, from 0.
	Labels []int
}

// LIBSVM converts a model of the method SVM whose kernel is Gaussian, linear,
// polynomial or sigmoid.
func (m *Model) LIBSVM() (*LIBSVMFiles, error) {
	if m.estimator == nil {
		return nil, errNotFitted
	}
	fitted, ok := m.estimator.(machine)
	if !ok {
		return nil, check.Inputf("LIBSVM runs only SVMs on rows of numbers, and this is a model of the method %s on %s; refit it as one", m.method, m.input.kind)
	}
	files := &LIBSVMFiles{Columns: m.Encoder().Names(), FirstIndex: 1, Labels: libsvmLabels(m.classes)}
	if files.Columns[0] == "x0" { // trained on a LIBSVM file that counts from 0
		files.FirstIndex = 0
	}
	exported, err := fitted.WithClasses(files.Labels)
	if err != nil {
		return nil, err
	}
	var model bytes.Buffer
	if err := exported.WriteLIBSVM(&model, files.FirstIndex); err != nil {
		return nil, err
	}
	files.Model = model.Bytes()

	shift, scale := m.Encoder().Scaling()
	scaling, needed := []byte("x\n-1 1\n"), false
	for j := range shift {
		needed = needed || shift[j] != 0 || scale[j] != 0 && scale[j] != 1
		scaling = fmt.Appendln(scaling, files.FirstIndex+j, shift[j]-scale[j], shift[j]+scale[j])
	}
	if needed {
		files.Scaling = scaling
	}
	return files, nil
}

func libsvmLabels(classes []string) []int {
	var labels []int
	for _, class := range classes {
		v, ok := cell.Number(class)
		if !ok || v != math.Trunc(v) || math.Abs(v) > math.MaxInt32 {
			return span(0, len(classes))
		}
		labels = append(labels, int(v))
	}
	return labels
}
