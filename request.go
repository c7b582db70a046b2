package kernelnet

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/fault"
	"github.com/kernelnet/kernelnet/gp"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/engine/heldout"
	"github.com/kernelnet/kernelnet/internal/engine/likelihood"
	"github.com/kernelnet/kernelnet/internal/front/estimator"
	"github.com/kernelnet/kernelnet/internal/front/insight"
	"github.com/kernelnet/kernelnet/internal/front/score"
	"github.com/kernelnet/kernelnet/knet"
)

// request is a model and options that have been checked against each other.
type request struct {
	*Model
	PredictOptions
	class int // of the threshold
}

func (m *Model) newRequest(opts *PredictOptions) (r request, err error) {
	if opts != nil && opts.Novelty {
		m = m.withKit()
	}
	r = request{Model: m, PredictOptions: *cmp.Or(opts, new(PredictOptions))}
	if r.Warnings == nil {
		r.Warnings = new(dataset.Warnings)
	}
	if m.task == estimator.ClusterTask {
		r.Warnings.FromNearest = true
	}
	switch {
	case m.estimator == nil:
		return r, m.errNoMethod()
	case m.task != "" && (r.Interval != 0 || r.Spread != NoSpread || r.Novelty && m.kit.Novelty == nil):
		return r, m.errNoLabel("an interval, a deviation or novelty")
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
	if m.task != "" {
		return m.errNoLabel("a probability")
	}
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
	filled := map[int][]int{} // the inputs of each row
	if r.Interval != 0 || r.needsPosterior() {
		r.Warnings.Filled = func(row, input int) { filled[row] = append(filled[row], input) }
		defer func() { r.Warnings.Filled = nil }()
	}
	samples, err := read()
	if err != nil {
		return nil, err
	}
	p := &Predictions{Exposures: r.exposures(samples)}
	if r.needsPosterior() {
		if err := r.addPosterior(ctx, p, samples, filled); err != nil {
			return nil, err
		}
	} else if projection, ok := r.estimator.(estimator.Projection); ok {
		z, err := projection.Transform(ctx, samples.(mat.Matrix))
		if err != nil {
			return nil, err
		}
		p.Values, p.Components = mat.Col(nil, 0, z), dense.Split(z.RawMatrix())
	} else if n := r.severalQuantiles(); n != nil {
		q, err := n.Quantiles(ctx, samples.(mat.Matrix))
		if err != nil {
			return nil, err
		}
		p.Values, p.Quantiles = mat.Col(nil, likelihood.NearestMedian(n.Levels()), q), dense.Split(q.RawMatrix())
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
	if r.Interval != 0 && r.method != GP {
		if err := r.addIntervals(p, samples.(mat.Matrix), x, filled); err != nil {
			return nil, err
		}
	}
	if r.Novelty {
		if p.Novelty, err = r.kit.PValues(ctx, x, r.backend); err != nil {
			return nil, err
		}
	}
	tame := p.isTame()
	for row := range max(len(p.Labels), len(p.Values)) {
		if r.Threshold.Class != "" {
			p.Labels[row] = score.Decide(p.Probabilities.RawRowView(row), r.class, r.Threshold.Probability)
		}
		if !tame && !p.row(row).isFinite() { // inputs or saved weights of a huge size can overflow
			return nil, errOverflow(locate(row))
		}
	}
	return p, nil
}

// addIntervals sets those of a network's predictions for the samples, whose view is x.
func (r *request) addIntervals(p *Predictions, samples mat.Matrix, x *mat.Dense, filled map[int][]int) error {
	cases, err := r.estimator.Unwrap().(*knet.Model).Cases(samples)
	group := slices.Index(r.input.Columns(), r.group)
	for i, c := range cases {
		row := insight.Row{X: x.RawRowView(i), Case: c, Filled: filled[i]}
		if c.Kind == heldout.NewGroup {
			row.Filled = slices.DeleteFunc(row.Filled, func(input int) bool { return input == group })
		}
		p.addInterval(r.bounds(row, p.Values[i], r.Interval))
	}
	return err
}

func (r *request) needsPosterior() bool {
	return r.method == GP && (r.Spread != NoSpread || r.Interval != 0)
}

// addPosterior sets the values of a Gaussian process, with their deviations and intervals.
func (r *request) addPosterior(ctx context.Context, p *Predictions, samples any, filled map[int][]int) error {
	posterior := func(samples any) (*gp.Posterior, error) {
		return r.estimator.(estimator.Process).Posterior(ctx, samples, r.MaxMemory)
	}
	all, err := posterior(samples)
	if err != nil {
		return err
	}
	x, _ := samples.(*mat.Dense) // only rows of numbers have filled inputs
	if len(filled) > 0 {
		if err := r.withKit().kit.WidenAtGaps(all, r.Encoder(), x, filled, posterior); err != nil {
			return err
		}
	}
	p.Values = all.Mean
	if r.Spread == WithoutNoise {
		p.SD = all.SD
	} else if r.Spread != NoSpread {
		p.SD = all.NoisySD
	}
	isAmount := r.Interval != 0 && r.loss().Power != 0
	for row := 0; r.Interval != 0 && row < len(p.Values); row++ {
		var encoded []float64
		if x != nil {
			encoded = x.RawRowView(row)
		}
		lower, upper := r.processBounds(encoded, p.Values[row], all.NoisySD[row], r.Interval)
		if isAmount {
			lower = max(lower, 0)
		}
		p.addInterval(lower, upper)
	}
	return nil
}

func (r *request) notes(warnings *dataset.Warnings) []string {
	notes := warnings.Notes()
	if notes != nil && r.needsPosterior() && r.withKit().kit.Background.Rows == 0 {
		notes = append(notes, "the sd takes a filled cell as known, and so is too small; a new fit of the model allows for it")
	}
	return notes
}

func errOverflow(place fault.Place) error {
	return check.Numericalf("%s: the prediction overflows; check that the values are in the units of the training rows",
		place)
}
