package kernelnet

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/fault"
	"github.com/kernelnet/kernelnet/gp"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/memory"
	"github.com/kernelnet/kernelnet/internal/front/estimator"
	"github.com/kernelnet/kernelnet/internal/front/folds"
	"github.com/kernelnet/kernelnet/internal/front/insight"
	"github.com/kernelnet/kernelnet/internal/front/score"
)

// Spread chooses which standard deviation a Gaussian process predicts.
type Spread int

const (
	// NoSpread predicts the mean alone, which is much quicker.
	NoSpread Spread = iota
	// WithNoise is the standard deviation of a new observation.
	WithNoise
	// WithoutNoise is that of the underlying function.
	WithoutNoise
)

// PredictOptions are the settings of [Model.Predict]. Nil options work.
type PredictOptions struct {
	// Spread asks the method GP for standard deviations.
	Spread Spread
	// Interval, such as 0.9, asks for bounds that hold that share of new targets. The
	// methods KNet and GP have them.
	Interval float64
	// Threshold, if it names a class, replaces the choice of the most probable one.
	Threshold Threshold
	// Novelty asks how like the training rows each row is.
	Novelty bool
	// Warnings, if set, counts filled cells over a series of calls.
	Warnings *dataset.Warnings
	// MaxMemory is the limit in bytes, the table included. The default is a share
	// of the machine's memory.
	MaxMemory int64
}

// A Threshold predicts Class for each row that has at least this Probability of it, and
// the most probable of the other classes for the rest.
type Threshold struct {
	Class       string
	Probability float64
}

// Predictions hold one prediction for each row of a table.
type Predictions struct {
	// Labels holds each row's index into Classes. Probabilities has a column for
	// each class, and is nil if the model has none.
	Classes       []string
	Labels        []int
	Probabilities *mat.Dense

	// Values holds each row's number. SD, and the Lower and Upper ends of its
	// interval, are nil unless they were asked for.
	Values, SD, Lower, Upper []float64

	// Novelty, if it was asked for, holds a p-value for each row. It is uniform on rows
	// like the training ones, and small far from them.
	Novelty []float64

	// Notes tell of missing cells and unseen categories.
	Notes []string
}

// A Prediction is the answer for one record.
type Prediction struct {
	// Class is the predicted class, and Probabilities, if the model has them,
	// follow the order of [Model.Classes].
	Class         string
	Probabilities []float64
	// Value is the predicted number, or the index of Class in [Model.Classes].
	Value float64
	// SD, Lower, Upper and Novelty are as in [Predictions], and zero unless they were asked for.
	SD, Lower, Upper, Novelty float64
	// Notes tell of missing cells and unseen categories.
	Notes []string
}

// blockCells bounds the encoded rows that Predict holds at once.
const blockCells = 1 << 19

func (m *Model) blockRows() int { return max(64, blockCells/max(m.input.Cells(), len(m.classes), 1)) }

// Predict predicts every row of t. Columns are matched by name, and others are
// ignored. The method KNet learns what a missing cell means in each column that had
// some in training. Any other missing cell, or an unseen category, counts as average.
func (m *Model) Predict(ctx context.Context, t *dataset.Table, opts *PredictOptions) (*Predictions, error) {
	r, err := m.newRequest(opts)
	if err != nil {
		return nil, err
	}
	if t == nil || t.Len() == 0 {
		return nil, folds.ErrNoRows
	}
	n := t.Len()
	need := memory.Floats(n, len(t.Names())+len(m.classes))
	if err := memory.Check(need, r.MaxMemory, "holding the probabilities", "predict fewer rows at a time"); err != nil {
		return nil, err
	}
	all, size := &Predictions{Classes: m.Classes()}, m.blockRows()
	for lo := 0; lo < n; lo += size {
		block := t
		if n > size {
			block = t.Rows(dense.Span(lo, min(n, lo+size)))
		}
		p, err := r.predict(ctx, block.Locate, func() (any, error) { return m.input.Read(block, r.Warnings) })
		if err != nil {
			return nil, err
		}
		all.extend(p, n)
	}
	all.Notes = r.notes(r.Warnings)
	return all, nil
}

// PredictRecord predicts one row of raw text, keyed by column name. Every input
// column must be present, though its cell may be empty.
func (m *Model) PredictRecord(record map[string]string) (Prediction, error) {
	return m.PredictOne(context.Background(), record, nil)
}

// PredictOne is like [Model.PredictRecord], with options. The record is a
// map[string]string, or a map[string]any as encoding/json decodes an object, in which
// null is a missing cell.
func (m *Model) PredictOne(ctx context.Context, record any, opts *PredictOptions) (Prediction, error) {
	r, err := m.newRequest(opts)
	if err != nil {
		return Prediction{}, err
	}
	read := func() (any, error) { return m.input.ReadRecord(record, r.Warnings) }
	var p Prediction
	if opts == nil && m.Encoder() != nil && !m.input.IsSparse() { // the quick path
		samples, err := read()
		if err != nil {
			return Prediction{}, err
		}
		if p.Value, p.Probabilities, err = m.estimator.PredictRow(samples.(*mat.Dense).RawRowView(0)); err != nil {
			return Prediction{}, err
		}
		if !p.isFinite() {
			return Prediction{}, errOverflow(estimator.Record)
		}
	} else {
		all, err := r.predict(ctx, inRecord, read)
		if err != nil {
			return Prediction{}, err
		}
		p = all.row(0)
	}
	p.Notes = r.notes(r.Warnings)
	return m.named(p), nil
}

// PredictMany is like [Model.PredictOne] for each of a list of records, and several times as
// fast. Each prediction has its own notes, so the Warnings of opts are not used. The error
// for a bad record has its position, from 1, as the Row of its [fault.Place].
func (m *Model) PredictMany(ctx context.Context, records []map[string]any, opts *PredictOptions) ([]Prediction, error) {
	r, err := m.newRequest(opts)
	if err != nil {
		return nil, err
	}
	r.Warnings = new(dataset.Warnings)
	all := make([]Prediction, 0, len(records))
	for block := range slices.Chunk(records, m.blockRows()) {
		first, warnings := len(all), make([]dataset.Warnings, len(block))
		locate := func(row int) fault.Place { return fault.Place{Row: first + row + 1} }
		p, err := r.predict(ctx, locate, func() (any, error) {
			return m.input.ReadRecords(block, locate, warnings, r.Warnings.Filled)
		})
		if err != nil {
			return nil, err
		}
		for row := range block {
			one := m.named(p.row(row))
			one.Probabilities, one.Notes = slices.Clip(one.Probabilities), r.notes(&warnings[row])
			all = append(all, one)
		}
	}
	return all, nil
}

// Joint returns the posterior of the method GP at all rows of t together: the covariance
// of the underlying function, and draws of it. It uses the Warnings and MaxMemory of opts,
// and takes a filled cell as known.
func (m *Model) Joint(ctx context.Context, t *dataset.Table, opts *PredictOptions) (*gp.Joint, error) {
	r, err := m.newRequest(opts)
	switch {
	case err != nil:
		return nil, err
	case m.method != GP || m.classes != nil:
		return nil, check.Optionf("a covariance and draws need the method %s, and a number to predict", GP)
	case t == nil || t.Len() == 0:
		return nil, folds.ErrNoRows
	}
	samples, err := m.input.Read(t, r.Warnings)
	if err != nil {
		return nil, err
	}
	return m.estimator.(estimator.Process).Joint(ctx, samples, r.MaxMemory)
}

func inRecord(int) fault.Place { return estimator.Record }

// request is a model and options that have been checked against each other.
type request struct {
	*Model
	PredictOptions
	class int // of the threshold
}

func (m *Model) newRequest(opts *PredictOptions) (r request, err error) {
	r = request{Model: m, PredictOptions: *cmp.Or(opts, new(PredictOptions))}
	if r.Warnings == nil {
		r.Warnings = new(dataset.Warnings)
	}
	switch {
	case m.estimator == nil:
		return r, errNotFitted
	case r.Spread != NoSpread && m.method != GP:
		return r, check.Optionf("only the method %s predicts a standard deviation, and this model is %s", GP, m.method)
	case r.Spread != NoSpread && m.classes != nil:
		return r, check.Optionf("a standard deviation needs a number to predict; this model gives probabilities of classes")
	case r.Novelty && m.Encoder() == nil:
		return r, check.Optionf("%s needs a model of columns, not of %s", check.Option("Novelty"), m.input.Kind)
	case r.Novelty && m.kit.Novelty == nil:
		return r, errRefit("Novelty", "a sample of its training rows")
	case r.Threshold != Threshold{}:
		r.class, err = m.checkThreshold(r.Threshold)
	}
	if err == nil && r.Interval != 0 {
		err = m.checkInterval(r.Interval)
	}
	return r, err
}

func errRefit(option, lacks string) error {
	return check.Inputf("%s needs a new fit: this model was imported or saved by an earlier release, and lacks %s",
		check.Option(option), lacks)
}

func (m *Model) hasProbabilities() bool { return m.estimator.Describe().Probabilities }

func (m *Model) errNoProbabilities(need any) error {
	return check.Optionf("%s needs probabilities, which this %s model lacks; refit with the method %s, or with %s and %s",
		need, m.method, KNet, SVM, check.Option("Probability"))
}

func (m *Model) checkThreshold(t Threshold) (class int, err error) {
	switch class, err = findClass(m.classes, t.Class, "Threshold"); {
	case err != nil:
	case !(t.Probability >= 0 && t.Probability <= 1):
		err = check.Optionf("%s has the probability %v; give one from 0 to 1", check.Option("Threshold"), t.Probability)
	case !m.hasProbabilities():
		err = m.errNoProbabilities(check.Option("Threshold"))
	}
	return class, err
}

// checkLevel checks what can be known of intervals before a fit.
func checkLevel(level float64, method Method, classes []string) error {
	switch option := check.Option("Interval"); {
	case !(level > 0 && level < 1):
		return check.Optionf("%s is %v; give a share between 0 and 1, such as 0.9", option, level)
	case classes != nil:
		return check.Optionf("%s needs a number to predict, and the label holds classes", option)
	case method != KNet && method != GP:
		return check.Optionf("%s needs the method %s or %s, not %s", option, KNet, GP, method)
	}
	return nil
}

func (m *Model) checkInterval(level float64) error {
	switch err, v := checkLevel(level, m.method, m.classes), m.kit.Intervals; {
	case err != nil || m.method == GP:
		return err
	case v == nil:
		return errRefit("Interval", "the errors of held-out rows")
	case level > v.Highest():
		return check.Inputf("%s is %v, but the model's held-out rows support at most %.4g; lower it, or train on more rows",
			check.Option("Interval"), level, math.Floor(1000*v.Highest())/1000)
	}
	return nil
}

// predict answers the request for the block of samples that read returns.
func (r *request) predict(
	ctx context.Context, locate func(row int) fault.Place, read func() (any, error),
) (*Predictions, error) {
	filled := map[int][]dataset.Input{}
	if r.needsPosterior() && r.kit.Background.Rows > 0 {
		inputs := r.Encoder().Inputs()
		r.Warnings.Filled = func(row, input int) { filled[row] = append(filled[row], inputs[input]) }
		defer func() { r.Warnings.Filled = nil }()
	}
	samples, err := read()
	if err != nil {
		return nil, err
	}
	p := new(Predictions)
	if r.needsPosterior() {
		if err := r.addPosterior(ctx, p, samples, filled); err != nil {
			return nil, err
		}
	} else {
		out, err := r.estimator.Predict(ctx, samples)
		if err != nil {
			return nil, err
		}
		p.Labels, p.Probabilities, p.Values = out.Labels, out.Probabilities, out.Values
	}
	var x *mat.Dense
	if r.Novelty || r.Interval != 0 && r.method != GP {
		x = r.kit.View(samples.(mat.Matrix))
	}
	for row := range max(len(p.Labels), len(p.Values)) {
		if r.Threshold.Class != "" {
			p.Labels[row] = score.Decide(p.Probabilities.RawRowView(row), r.class, r.Threshold.Probability)
		}
		if r.Interval != 0 && r.method != GP {
			p.addInterval(r.kit.Intervals.Bounds(x.RawRowView(row), p.Values[row], r.Interval))
		}
		if r.Novelty {
			p.Novelty = append(p.Novelty, r.kit.Novelty.P(x.RawRowView(row)))
		}
		if !p.row(row).isFinite() { // inputs or saved weights of a huge size can overflow
			return nil, errOverflow(locate(row))
		}
	}
	return p, nil
}

func (p *Predictions) addInterval(lower, upper float64) {
	p.Lower, p.Upper = append(p.Lower, lower), append(p.Upper, upper)
}

func (r *request) needsPosterior() bool {
	return r.method == GP && (r.Spread != NoSpread || r.Interval != 0)
}

// addPosterior sets the values of a Gaussian process, with their deviations and intervals.
func (r *request) addPosterior(ctx context.Context, p *Predictions, samples any, filled map[int][]dataset.Input) error {
	posterior := func(samples any) (*gp.Posterior, error) {
		return r.estimator.(estimator.Process).Posterior(ctx, samples, r.MaxMemory)
	}
	all, err := posterior(samples)
	if err != nil {
		return err
	}
	x, _ := samples.(*mat.Dense) // only rows of numbers have filled inputs
	if err := insight.WidenAtGaps(all, x, filled, r.kit.Background, posterior); err != nil {
		return err
	}
	p.Values = all.Mean
	if r.Spread == WithoutNoise {
		p.SD = all.SD
	} else if r.Spread != NoSpread {
		p.SD = all.NoisySD
	}
	for row := 0; r.Interval != 0 && row < len(p.Values); row++ {
		reach := math.Sqrt2 * math.Erfinv(r.Interval) * all.NoisySD[row]
		p.addInterval(p.Values[row]-reach, p.Values[row]+reach)
	}
	return nil
}

func (r *request) notes(warnings *dataset.Warnings) []string {
	notes := warnings.Notes()
	if notes != nil && r.needsPosterior() && r.kit.Background.Rows == 0 {
		notes = append(notes, "the sd takes a filled cell as known, and so is too small; a new fit of the model allows for it")
	}
	return notes
}

func (p Prediction) isFinite() bool {
	return check.IsFinite(p.Value + floats.Sum(p.Probabilities) + p.SD + p.Upper - p.Lower)
}

func errOverflow(place fault.Place) error {
	return check.Numericalf("%s: the prediction overflows; check that the values are in the units of the training rows",
		place)
}

// numbers lists the fields that have a number for each row, or are nil.
func (p *Predictions) numbers() [5]*[]float64 {
	return [...]*[]float64{&p.Values, &p.SD, &p.Lower, &p.Upper, &p.Novelty}
}

// extend appends the next block of rows, out of n in all.
func (p *Predictions) extend(block *Predictions, n int) {
	if block.Probabilities != nil {
		if p.Probabilities == nil {
			p.Probabilities = mat.NewDense(n, len(p.Classes), nil)
		}
		rows := dense.Rows(p.Probabilities.RawMatrix(), len(p.Labels), len(p.Labels)+len(block.Labels))
		dense.Copy(rows, block.Probabilities.RawMatrix())
	}
	p.Labels = append(p.Labels, block.Labels...)
	for i, more := range block.numbers() {
		*p.numbers()[i] = append(*p.numbers()[i], *more...)
	}
}

func (p *Predictions) row(i int) (one Prediction) {
	to := [...]*float64{&one.Value, &one.SD, &one.Lower, &one.Upper, &one.Novelty}
	for k, from := range p.numbers() {
		if *from != nil {
			*to[k] = (*from)[i]
		}
	}
	if p.Labels != nil {
		one.Value = float64(p.Labels[i])
	}
	if p.Probabilities != nil {
		one.Probabilities = p.Probabilities.RawRowView(i)
	}
	return one
}

// named spells out the class whose index p has.
func (m *Model) named(p Prediction) Prediction {
	if m.classes != nil {
		p.Class = m.classes[int(p.Value)]
	}
	return p
}
