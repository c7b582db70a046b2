package kernelnet

import (
	"bytes"
	"cmp"
	"io"
	"math"
	"strconv"

	"github.com/kernelnet/kernelnet/internal/base/cell"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/estimator"
	"github.com/kernelnet/kernelnet/internal/svmscale"
	"github.com/kernelnet/kernelnet/svm"
)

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
		if ranges, err = svmscale.Read(scaling); err != nil {
			return nil, err
		}
		for index := range ranges {
			settings.LastIndex = max(settings.LastIndex, index)
		}
	}
	imported, first, err := svm.ReadLIBSVM(model, &settings)
	if err != nil {
		return nil, err
	}
	if imported.Columns() > svmscale.MaxColumns {
		return nil, check.Inputf("the LIBSVM model has %d columns, over the limit of %d; renumber its indices",
			imported.Columns(), svmscale.MaxColumns)
	}
	if _, scaled := ranges[0]; first == 0 && ranges != nil && !scaled {
		return nil, check.ModelFilef("the model uses index 0, whose range svm-scale does not save; add the line " +
			"\"0 MIN MAX\" after the scaling's second line, with the ends of that column in the training rows")
	}
	m := &Model{method: SVM, label: "label", input: estimator.Input{Kind: estimator.Rows}}
	if m.input.Encoder, err = svmscale.Encoder(first, imported.Columns(), ranges, m.label); err != nil {
		return nil, err
	}
	for _, label := range imported.Classes() {
		m.classes = append(m.classes, strconv.Itoa(label))
	}
	if imported, err = imported.WithClasses(dense.Span(0, len(m.classes))); err != nil {
		return nil, err
	}
	m.estimator = estimator.OfSVM(imported)
	return m, nil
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
	fitted, ok := m.Estimator().(*svm.Model)
	if !ok {
		return nil, check.Inputf("LIBSVM runs only SVMs on rows of numbers, and this is a model of the method %s on %s; "+
			"refit it as one",
			m.method, m.input.Kind)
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
	files.Model, files.Scaling = model.Bytes(), svmscale.Format(m.Encoder(), files.FirstIndex)
	return files, nil
}

func libsvmLabels(classes []string) []int {
	var labels []int
	for _, class := range classes {
		v, ok := cell.Number(class)
		if !ok || v != math.Trunc(v) || math.Abs(v) > math.MaxInt32 {
			return dense.Span(0, len(classes))
		}
		labels = append(labels, int(v))
	}
	return labels
}
