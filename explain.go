package kernelnet

import (
	"cmp"
	"context"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet/backend/auto"
	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/fault"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/memory"
	"github.com/kernelnet/kernelnet/internal/base/parallel"
	"github.com/kernelnet/kernelnet/internal/front/estimator"
	"github.com/kernelnet/kernelnet/internal/front/folds"
	"github.com/kernelnet/kernelnet/internal/front/insight"
	"github.com/kernelnet/kernelnet/knet"
)

// ExplainOptions are the settings of [Model.Explain]. Nil options work.
type ExplainOptions struct {
	// Class is the class whose log odds are explained. The default is each row's predicted class.
	Class string
	// Precise has the default model explained as other methods are, from about 2,000 predictions
	// for each row. That is nearer to the exact Shapley values, and often ten times as slow.
	Precise bool
	// Warnings, if set, counts filled cells over a series of calls.
	Warnings *dataset.Warnings
	// MaxMemory is the limit in bytes. The default is a share of the machine's memory.
	MaxMemory int64
	// Progress is told how many rows are finished.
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

// Explain says why each row of t gets its prediction. A row gets the same values in any table.
// They always add up. They are exact for up to four inputs, and estimates beyond: see Precise in
// [ExplainOptions].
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
	m = m.withKit()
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
	all, q := m.newQuestion(samples.(mat.Matrix), out, o, class)
	if err := m.shareOut(ctx, all, q, o.Precise); err != nil {
		return nil, err
	}
	for row, e := range all {
		if all[row].Notes = notes; !check.IsFinite(e.Base + floats.Sum(e.Shares)) {
			return nil, errOverflow(locate(row))
		}
	}
	return all, nil
}

// question is some encoded rows to explain, with their predictions and the class to explain in each.
type question struct {
	x       mat.Matrix
	out     *estimator.Output
	classes []int
	report  func(stage string, done, total int)
}

// newQuestion also returns the explanations, so far without their shares. The class is that of o, if it names one.
func (m *Model) newQuestion(x mat.Matrix, out *estimator.Output, o *ExplainOptions, class int) ([]Explanation, *question) {
	p := &Predictions{Labels: out.Labels, Probabilities: out.Probabilities, Values: out.Values}
	all := make([]Explanation, max(len(out.Labels), len(out.Values)))
	q := &question{x, out, slices.Repeat([]int{class}, len(all)), o.Progress}
	for row := range all {
		if all[row].Prediction = m.named(p.row(row)); o.Class == "" && m.classes != nil {
			q.classes[row] = out.Labels[row]
		}
	}
	return all, q
}

func (q *question) progress(done int) {
	if q.report != nil {
		q.report("explaining", done, len(q.classes))
	}
}

// shareOut sets the shares and bases. A network that cannot afford enough predictions tells them itself.
func (m *Model) shareOut(ctx context.Context, all []Explanation, q *question, precise bool) error {
	const fewInputs = 4 // whose every mixture is affordable
	budget, inputs := insight.FullBudget, len(m.Encoder().Inputs())
	if network, ok := m.estimator.Unwrap().(*knet.Model); ok && !precise && inputs > fewInputs {
		if affordable := network.Affordable(); affordable >= insight.LeastBudget(inputs) {
			budget = min(budget, affordable)
		} else if done, err := m.explainByLayers(ctx, all, q, network); done || err != nil {
			return err
		}
	}
	return m.explainByPredictions(ctx, all, q, budget)
}

func (m *Model) explainByLayers(ctx context.Context, all []Explanation, q *question, network *knet.Model) (done bool, err error) {
	var offsets []int
	for _, in := range m.Encoder().Inputs() {
		offsets = append(offsets, in.Offset)
	}
	background, weights := m.kit.Typical(m.Encoder())
	shares, err := network.Shares(ctx, q.x, background, weights, offsets, func(row int, answer []float64) float64 {
		if m.classes == nil {
			return answer[0]
		}
		return estimator.LogOdds(answer, q.classes[row])
	}, q.progress)
	if err != nil || shares == nil {
		return false, err
	}
	for row, own := range dense.Split(shares.RawMatrix()) {
		all[row].Shares, all[row].Base = slices.Clip(own[:len(offsets)]), own[len(offsets)]
	}
	return true, nil
}

func (m *Model) explainByPredictions(ctx context.Context, all []Explanation, q *question, budget int) error {
	// Rows are shared among the threads, unless they are too few to keep them busy.
	be, method := auto.Or(m.backend), m.estimator
	threads, inputs := 1, len(m.Encoder().Inputs())
	if len(all) >= be.Threads() {
		threads, method = be.Threads(), method.WithBackend(be.WithThreads(1))
	}
	explainers := make([]insight.RowExplainer, threads)
	for i := range explainers {
		explainers[i] = m.kit.Explainer(m.Encoder(), budget)
	}
	return parallel.Try(ctx, threads, len(all), func(worker, row int) (err error) {
		e, class := &all[row], q.classes[row]
		e.Shares = make([]float64, inputs)
		e.Base, err = explainers[worker](ctx, e.Shares, q.x, row, q.out.Score(row, class), estimator.Score(method, class))
		if worker == 0 {
			q.progress(row + 1)
		}
		return err
	})
}

// checkExplain returns the index of o.Class, if that is set.
func (m *Model) checkExplain(o *ExplainOptions) (class int, err error) {
	switch {
	case m.estimator == nil:
		return 0, m.errNoMethod()
	case m.task == estimator.ClusterTask || m.task == estimator.ReduceTask:
		return 0, m.errNoLabel("an explanation")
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
