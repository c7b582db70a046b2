package kernelnet

import (
	"cmp"
	"context"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet/backend/auto"
	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/fault"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/memory"
	"github.com/kernelnet/kernelnet/internal/base/parallel"
	"github.com/kernelnet/kernelnet/internal/front/estimator"
	"github.com/kernelnet/kernelnet/internal/front/folds"
	"github.com/kernelnet/kernelnet/internal/front/insight"
)

// ExplainOptions are the settings of [Model.Explain]. Nil options work.
type ExplainOptions struct {
	// Class is the class whose log odds are explained. The default is each row's predicted class.
	Class string
	// Warnings, if set, counts filled cells over a series of calls.
	Warnings *dataset.Warnings
	// MaxMemory is the limit in bytes. The default is a share of the machine's memory.
	MaxMemory int64
	// Progress is told of each finished row.
	Progress func(stage string, done, total int)
}

// An Explanation says how much each input moved one prediction.
type Explanation struct {
	Prediction
	// Shares holds the Shapley value of each of the Columns of [Model.Summary]. They
	// add up to the predicted number, or to the log odds of a class, less Base.
	Shares []float64
	// Base is the mean of that number over a few rows that stand for the training rows.
	Base float64
}

// Explain says why each row of t gets its prediction. The values are exact for up to
// six inputs, and sampled beyond; a row gets the same ones in any table. Each row
// costs about 2,000 predictions.
func (m *Model) Explain(ctx context.Context, t *dataset.Table, opts *ExplainOptions) ([]Explanation, error) {
	o := *cmp.Or(opts, new(ExplainOptions))
	if t == nil || t.Len() == 0 {
		return nil, folds.ErrNoRows
	}
	need := memory.Floats(t.Len(), len(t.Names())+2*m.input.Cells()+len(m.classes))
	if err := memory.Check(need, o.MaxMemory, "holding the explanations", "explain fewer rows at a time"); err != nil {
		return nil, err
	}
	return m.explain(ctx, &o, t.Locate, func() (any, error) { return m.input.Read(t, o.Warnings) })
}

// ExplainOne is [Model.Explain] for a record of the kinds that [Model.PredictOne] takes.
func (m *Model) ExplainOne(ctx context.Context, record any, opts *ExplainOptions) (Explanation, error) {
	o := *cmp.Or(opts, new(ExplainOptions))
	o.Warnings = cmp.Or(o.Warnings, new(dataset.Warnings))
	all, err := m.explain(ctx, &o, inRecord, func() (any, error) { return m.input.ReadRecord(record, o.Warnings) })
	if err != nil {
		return Explanation{}, err
	}
	all[0].Notes = append(all[0].Notes, o.Warnings.Notes()...)
	return all[0], nil
}

func (m *Model) explain(
	ctx context.Context, o *ExplainOptions, locate func(row int) fault.Place, read func() (any, error),
) ([]Explanation, error) {
	class, err := m.checkExplain(o)
	if err != nil {
		return nil, err
	}
	samples, err := read()
	if err != nil {
		return nil, err
	}
	out, err := m.estimator.Predict(ctx, samples)
	if err != nil {
		return nil, err
	}
	var notes []string
	if !m.kit.HasBackground() {
		notes = []string{
			"the model keeps no training rows, so the base is one row of their means; fit it again for a better one",
		}
	}
	x, inputs := samples.(mat.Matrix), m.Encoder().Inputs()
	p := &Predictions{Labels: out.Labels, Probabilities: out.Probabilities, Values: out.Values}
	all := make([]Explanation, max(len(out.Labels), len(out.Values)))

	// Rows are shared among the threads, unless they are too few to keep them busy.
	be, method := auto.Or(m.backend), m.estimator
	threads := 1
	if len(all) >= be.Threads() {
		threads, method = be.Threads(), method.WithBackend(be.WithThreads(1))
	}
	explainers := make([]insight.RowExplainer, threads)
	for i := range explainers {
		explainers[i] = m.kit.Explainer(m.Encoder())
	}
	err = parallel.Try(ctx, threads, len(all), func(worker, row int) (err error) {
		e := &all[row]
		e.Prediction, e.Shares = m.named(p.row(row)), make([]float64, len(inputs))
		e.Notes = notes
		explained := class
		if o.Class == "" {
			explained = int(e.Value)
		}
		e.Base, err = explainers[worker](ctx, e.Shares, x, row, out.Score(row, explained), estimator.Score(method, explained))
		if err == nil && !check.IsFinite(e.Base+floats.Sum(e.Shares)) {
			return errOverflow(locate(row))
		}
		if worker == 0 && o.Progress != nil {
			o.Progress("explaining", row+1, len(all))
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return all, nil
}

// checkExplain returns the index of o.Class, if that is set.
func (m *Model) checkExplain(o *ExplainOptions) (class int, err error) {
	switch {
	case m.estimator == nil:
		return 0, m.errNoMethod()
	case m.Encoder() == nil:
		return 0, check.Inputf("the model reads the one column %s as a whole, so there are no shares to give",
			check.Column(m.input.Column))
	case m.classes != nil && !m.hasProbabilities():
		return 0, m.errNoProbabilities("an explanation of a class")
	case o.Class != "":
		return findClass(m.classes, o.Class, "ExplainOptions.Class")
	}
	return 0, nil
}
