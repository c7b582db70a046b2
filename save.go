package kernelnet

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"math"
	"slices"
	"strconv"
	"unicode/utf8"

	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/internal/base/cell"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/container"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/front/estimator"
	"github.com/kernelnet/kernelnet/internal/front/insight"
	"github.com/kernelnet/kernelnet/internal/front/option"
	"github.com/kernelnet/kernelnet/internal/front/svmscale"
	"github.com/kernelnet/kernelnet/kernelmat"
	"github.com/kernelnet/kernelnet/svm"
)

const modelKind = "kernelnet"

type savedModel struct {
	Method   Method            `json:"method"`
	Task     string            `json:"task,omitempty"` // in place of a label
	Label    string            `json:"label"`
	Classes  []string          `json:"classes,omitempty"`
	Rows     int               `json:"rows"`
	Time     string            `json:"time,omitempty"`
	Group    string            `json:"group,omitempty"`
	Exposure string            `json:"exposure,omitempty"`
	HeldOut  []HeldOutScores   `json:"held_out,omitempty"`
	Options  option.Saved      `json:"options,omitempty"`
	Metadata map[string]string `json:"metadata,omitempty"`
	check.SavedNotes
	Samples   estimator.Kind  `json:"samples"`
	Column    string          `json:"column,omitempty"` // of strings or graphs
	Reading   dataset.Reading `json:"reading,omitzero"` // of that column
	Encoder   container.Blob  `json:"encoder,omitzero"` // of rows
	Estimator container.Blob  `json:"estimator"`
	insight.Saved
	Parts []container.Blob `json:"parts,omitempty"` // of several labels, in the place of all else
}

// Save writes m to a file. It refuses to replace one that is neither empty nor a model.
// If it fails, an older file at that path stays whole.
func (m *Model) Save(path string) error { return container.Save(context.Background(), path, m) }

// Load reads a file that [Model.Save] or "knet fit" wrote. The model runs on the
// default backend. For a model that is embedded or fetched, use [Model.UnmarshalBinary].
func Load(path string) (*Model, error) {
	m := new(Model)
	if err := container.Load(path, 0, m); err != nil {
		return nil, err
	}
	return m, nil
}

// MarshalBinary returns m in the format of docs/model-format.md.
func (m *Model) MarshalBinary() ([]byte, error) {
	if m.parts != nil {
		return m.marshalParts()
	}
	if m.estimator == nil {
		return nil, m.errNoMethod()
	}
	for _, text := range append([]string{m.label, m.input.Column}, m.classes...) {
		if !utf8.ValidString(text) { // JSON would replace the invalid bytes
			return nil, check.Inputf("the name %s is not UTF-8 and cannot be saved; convert the table's text", cell.Quote(text))
		}
	}
	var w container.Writer
	saved := savedModel{
		Method: m.method, Label: m.label, Classes: m.classes, Rows: m.rows, SavedNotes: m.notes.Save(),
		Samples: m.input.Kind, Column: m.input.Column, Reading: m.input.Reading,
		Time: m.time, Group: m.group, Exposure: m.exposure, HeldOut: m.scores,
	}
	saved.Options, saved.Task, saved.Metadata = m.options, m.task, m.metadata
	if m.input.Encoder != nil {
		encoder, err := m.input.Encoder.Concealed().MarshalBinary()
		if err != nil {
			return nil, err
		}
		saved.Encoder = w.Blob(encoder)
	}
	fitted, err := m.estimator.MarshalBinary()
	if err != nil {
		return nil, err
	}
	saved.Estimator = w.Blob(fitted)
	saved.Saved = m.withKit().kit.Save(&w)
	return w.Finish(modelKind, saved)
}

// UnmarshalBinary replaces m with a saved model, which runs on the default backend.
func (m *Model) UnmarshalBinary(data []byte) error { return m.unmarshal(data, true) }

func (m *Model) unmarshal(data []byte, mayHaveParts bool) error {
	var saved savedModel
	r, err := container.Open(data, modelKind, &saved)
	if err != nil {
		return err
	}
	if len(saved.Parts) > 0 && mayHaveParts {
		return m.unmarshalParts(r, saved.Parts)
	}
	encoder, fitted := r.Blob(saved.Encoder), r.Blob(saved.Estimator)
	if err := r.Err(); err != nil {
		return err
	}
	loaded := Model{method: saved.Method, task: saved.Task, label: saved.Label, rows: saved.Rows, notes: saved.SavedNotes.Load()}
	loaded.time, loaded.group, loaded.scores = saved.Time, saved.Group, saved.HeldOut
	loaded.input = estimator.Input{Kind: saved.Samples, Column: saved.Column, Reading: saved.Reading}
	loaded.options, loaded.exposure, loaded.metadata = saved.Options, saved.Exposure, saved.Metadata
	err = loaded.options.Restore(new(Options))
	r.Require(err == nil, "%v", err)
	if len(saved.Classes) > 0 {
		loaded.classes = saved.Classes
	}
	method, ok := loaded.findMethod()
	if !ok {
		return check.ModelFilef("the model's method, %.40q on %.40q, is unknown; if a newer release saved it, upgrade",
			cmp.Or(saved.Task, string(saved.Method)), saved.Samples)
	}
	if saved.Samples == estimator.Rows {
		loaded.input.Encoder = new(dataset.Encoder)
		if err := loaded.input.Encoder.UnmarshalBinary(encoder); err != nil {
			return err
		}
		loaded.kit = saved.Saved.Load(r, loaded.Encoder(), saved.Task == taskNovelty && saved.Method == SVM)
	}
	if loaded.estimator, err = method.Load(fitted); err != nil {
		return err
	}
	exposure := loaded.input.Roles("", "", saved.Exposure, nil).Exposure
	r.Require(saved.Exposure == "" || exposure != nil && loaded.classes == nil, "its exposure is not among its columns")
	if exposure != nil && (loaded.method == Ridge || loaded.method == GP) { // a network applies its own
		loaded.estimator = estimator.Exposed(loaded.estimator, exposure[0])
	}
	columns, classes := loaded.estimator.Shape()
	r.Require(columns == loaded.input.Width(), "its encoder and its method differ in their columns")
	r.Require(slices.Equal(classes, dense.Span(0, len(loaded.classes))), "its classes do not match its method's")
	if err := r.Err(); err != nil {
		return err
	}
	*m = loaded
	return nil
}

// ReadLIBSVM reads a LIBSVM model file. The model's columns are named after their
// indices, x1, x2, …, as those of a LIBSVM data file are, and its label is "label".
// With the option Sparse, it takes the one column of [dataset.FromSparse] instead.
//
// If the training rows went through svm-scale, pass the file that its option -s
// wrote as scaling; the model then takes raw rows. Otherwise pass nil.
func ReadLIBSVM(model, scaling io.Reader, opts *svm.LIBSVMOptions) (*Model, error) {
	settings := *cmp.Or(opts, new(svm.LIBSVMOptions))
	var ranges map[int][2]float64
	if scaling != nil {
		if settings.Sparse {
			return nil, check.Optionf("scaling would fill in the zeros of sparse rows; scale them with svm-scale and "+
				"give no scaling, or leave %s unset", check.Option("Sparse"))
		}
		var err error
		if ranges, err = svmscale.Read(scaling); err != nil {
			return nil, err
		}
		for index := range ranges {
			settings.LastIndex = max(settings.LastIndex, index)
		}
	}
	settings.Spare = scaling == nil // svm-scale drops the indices that it has no range for
	imported, first, err := svm.ReadLIBSVM(model, &settings)
	if err != nil {
		return nil, err
	}
	if _, scaled := ranges[0]; first == 0 && ranges != nil && !scaled {
		return nil, check.ModelFilef("the model uses index 0, whose range svm-scale does not save; add the line " +
			"\"0 MIN MAX\" after the scaling's second line, with the ends of that column in the training rows")
	}
	m := &Model{method: SVM, label: "label", input: estimator.Input{Kind: estimator.Rows}}
	columns := imported.Columns()
	if _, isDistance := imported.Kernel().(kernelmat.Gaussian); isDistance && settings.Spare {
		columns--
	}
	if settings.Sparse {
		m.input.Encoder, err = svmscale.SparseEncoder(first, columns, m.label)
	} else {
		m.input.Encoder, err = svmscale.Encoder(first, columns, ranges, m.label)
	}
	if err != nil {
		return nil, err
	}
	if columns < imported.Columns() {
		m.input.Encoder = m.input.Encoder.WithLaterIndices()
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
		return nil, m.errNoMethod()
	}
	fitted, ok := m.Estimator().(*svm.Model)
	if !ok {
		return nil, check.Inputf("LIBSVM runs only SVMs on rows of numbers, and this is a model of the method %s on %s; "+
			"refit it as one, or export it to a file that ends in .onnx",
			m.method, m.input.Kind)
	}
	files := &LIBSVMFiles{Columns: m.Encoder().Names(), FirstIndex: 1, Labels: libsvmLabels(m.classes)}
	if _, later := m.Encoder().LaterIndex(); later {
		files.Columns = files.Columns[:len(files.Columns)-1]
	}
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
