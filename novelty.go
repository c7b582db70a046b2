package kernelnet

import (
	"context"
	"iter"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/internal/base/cell"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/memory"
	"github.com/kernelnet/kernelnet/internal/front/cluster"
	"github.com/kernelnet/kernelnet/internal/front/estimator"
	"github.com/kernelnet/kernelnet/internal/front/folds"
	"github.com/kernelnet/kernelnet/internal/front/insight"
	"github.com/kernelnet/kernelnet/internal/front/keys"
	"github.com/kernelnet/kernelnet/internal/front/option"
	"github.com/kernelnet/kernelnet/internal/front/stream"
	"github.com/kernelnet/kernelnet/kernelmat"
)

const taskNovelty = "novelty"

// checkNovelty refuses the options that the task does not use.
func (o *Options) checkNovelty() error {
	task := check.Option("Task")
	if o.Task != dataset.Novelty {
		if o.Nu != 0 {
			return check.Optionf("%s applies only if %s is novelty; leave it out", check.Option("Nu"), task)
		}
		return nil
	}
	used := []string{"Method", "Task", "Time", "Ignore", "Categorical", "Numeric", "Seed", "MaxMemory", "Backend", "Progress"}
	switch {
	case o.Label != "":
		return check.Optionf("the task novelty has no %s; to leave a column out, name it in %s", check.Option("Label"), check.Option("Ignore"))
	case o.Method == SVM:
		used = append(used, "Nu", "Kernel", "Sigma", "NoScale")
	case o.Method == KNet:
		used = append(used, "Text")
	default:
		return check.Optionf("the method %s has no task novelty; leave %s out, or choose %s", o.Method, check.Option("Method"), SVM)
	}
	for _, row := range option.Table {
		if row.Given(o) && !slices.Contains(used, row.Name) {
			return check.Optionf("%s does not apply to the task novelty with the method %s; leave it out", check.Option(row.Name), o.Method)
		}
	}
	return nil
}

// fitNoveltyStream is fitNovelty for batches, which must all fit in memory.
func fitNoveltyStream(ctx context.Context, g cluster.Group, batches iter.Seq2[*dataset.Table, error], o *Options) (*Model, error) {
	if g.Size() > 1 {
		return nil, check.Optionf("the task novelty runs in one process; start it without MPI")
	}
	source, limit := stream.NewHolder(ctx, o.checkedEarly(batches)), float64(memory.Limit(o.MaxMemory))
	defer source.Close()
	t, err := source.Whole(limit, 0)
	if err != nil {
		return nil, err
	} else if t == nil {
		return nil, check.Memoryf("the rows and their encoding pass the memory limit of %s; %s", memory.Format(limit), orMoreMemory("use a sample"))
	}
	return fitNovelty(ctx, t, o)
}

// fitNovelty learns what the rows of t are like.
func fitNovelty(ctx context.Context, t *dataset.Table, o *Options) (*Model, error) {
	const leastRows, enoughRows = 5, 19
	switch {
	case t == nil || t.Len() == 0:
		return nil, folds.ErrNoRows
	case t.Len() < leastRows:
		return nil, check.Inputf("the table has %s, too few to tell what is usual; give it at least %d", cell.Count(t.Len(), "row"), leastRows)
	case t.IsSparse():
		return nil, check.Inputf("the task novelty cannot keep a table sparse; give the table a column for each feature")
	}
	m := &Model{method: o.Method, task: taskNovelty, rows: t.Len(), options: option.Save(o), backend: o.Backend}
	if t.Len() < enoughRows {
		m.notes.Addf("with fewer than %d rows, the p-values are coarse", enoughRows)
	}
	o.Progress("fitting", 0, 0)
	if err := m.learnNoveltyInput(t, o); err != nil {
		return nil, err
	}
	budget := memory.NewBudget(o.MaxMemory, memory.Floats(t.Len(), len(t.Names())))
	err := budget.Reserve(memory.Floats(t.Len(), m.input.Cells()), "holding the table and its encoding", orMoreMemory("use fewer rows or columns"))
	if err != nil {
		return nil, err
	}
	x, err := m.input.Read(t, nil)
	if err != nil {
		return nil, err
	}
	var view *mat.Dense
	m.kit, view = insight.LearnBackground(m.Encoder(), x.(mat.Matrix), nil, o.Seed)
	if o.Method == SVM {
		m.kit.Novelty, err = m.learnMachine(ctx, view, o, budget)
	} else {
		m.kit.Novelty, err = insight.LearnDetector(ctx, m.Encoder(), view, "", insight.Large, o.Seed, o.Backend)
	}
	if err != nil {
		return nil, err
	}
	m.estimator = estimator.OfNovelty(m.kit, m.input.Width(), o.Backend)
	return m, nil
}

// learnNoveltyInput encodes every column but the time, in which all new rows would be odd.
func (m *Model) learnNoveltyInput(t *dataset.Table, o *Options) error {
	k, err := keys.Find(t, new(dataset.Target), keys.Options{
		Time: o.Time, Group: None, Ignore: o.Ignore, Categorical: o.Categorical, Numeric: o.Numeric,
	}, new(check.Notes))
	if err != nil {
		return err
	}
	columns := dataset.EncoderOptions{
		Ignore: o.Ignore, Categorical: o.Categorical, Numeric: o.Numeric, NoScale: o.NoScale, MaxMemory: o.MaxMemory,
		EveryColumn: o.Method == KNet, KeepConstant: true,
	}
	if o.Text != "" {
		columns.Text = []string{o.Text}
	}
	if m.time = k.Time; k.Time != "" {
		clocks := append([]string{k.Time}, k.Alongside...)
		columns.Ignore = slices.Concat(o.Ignore, clocks)
		m.notes.Addf("left out, so that no row is odd for being later (%s names another time, or none): %s", check.Option("Time"), cell.List(clocks))
	}
	m.input, err = estimator.NewInput(t, estimator.Rows, "", &columns)
	return err
}

func (m *Model) learnMachine(ctx context.Context, x *mat.Dense, o *Options, budget memory.Budget) (*insight.Detector, error) {
	kernel, err := estimator.ParseKernel(o.Kernel, o.Sigma)
	if err != nil {
		return nil, err
	}
	if estimator.KindOf(kernel) != estimator.Rows {
		return nil, check.Optionf("the task novelty needs a kernel on columns, not on %s; choose another", estimator.KindOf(kernel))
	}
	if kernel, err = m.input.Bind(kernel); err != nil {
		return nil, err
	}
	settings := o.problem(nil, nil, budget.MaxMemory()).SVM
	settings.Kernel, _ = kernel.(kernelmat.Vector)
	return insight.LearnMachine(ctx, x, o.Nu, settings)
}

// loadNovelty returns the estimator of m, whose kit has been loaded.
func (m *Model) loadNovelty(data []byte) (estimator.Estimator, error) {
	return estimator.LoadNovelty(m.kit, m.input.Width(), m.method == SVM, data)
}
