package kernelnet

import (
	"cmp"
	"context"
	"slices"

	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/internal/front/folds"
)

// CrossValidateLabels is to [FitLabels] what [CrossValidate] is to [Fit]. Each label has folds of
// its own rows, and Positive, Interval and Costs go to the labels that they suit.
func CrossValidateLabels(ctx context.Context, t *dataset.Table, labels []string, opts *Options, cv *CVOptions) ([]*Validation, error) {
	o, err := opts.withDefaults()
	if err != nil {
		return nil, err
	}
	each, err := opts.ForLabels(t, labels)
	if err != nil {
		return nil, err
	}
	kinds := make([]Summary, len(labels))
	for k := 0; k < len(each) && len(each) > 1; k++ {
		if y := each[k].labelTarget(t, labels[k], each[k].Task, true); y != nil {
			kinds[k].Classes = y.Classes
		}
	}
	all := make([]*Validation, len(labels))
	err = o.sideBySide(ctx, t, each, func(k int, own *Options) (err error) {
		how := *cmp.Or(cv, new(CVOptions))
		asked := EvalOptions{Positive: how.Positive, Interval: how.Interval, Costs: how.Costs}.suited(kinds, k)
		how.Positive, how.Interval, how.Costs = asked.Positive, asked.Interval, asked.Costs
		if all[k], err = CrossValidate(ctx, t, own, &how); err == nil {
			all[k].Last = all[k].Last.WithBackend(o.Backend)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return all, nil
}

// suited returns o for the k-th of some labels, without what suits only the others.
// What suits none is left in, for the label's own checks to refuse.
func (o EvalOptions) suited(all []Summary, k int) EvalOptions {
	spared := func(suits func(Summary) bool) bool { return !suits(all[k]) && slices.ContainsFunc(all, suits) }
	has := func(class string) func(Summary) bool {
		return func(s Summary) bool { return folds.FindClass(s.Classes, class) >= 0 }
	}
	if spared(func(s Summary) bool { return s.Classes == nil }) {
		o.Interval = 0
	}
	decides := func(s Summary) bool {
		return has(cmp.Or(o.Positive, o.Threshold.Class))(s) || o.Positive == "" && len(s.Classes) == 2
	}
	if spared(decides) || spared(func(s Summary) bool { return s.Probabilities }) {
		o.Costs, o.Positive = Costs{}, ""
	}
	if spared(has(o.Threshold.Class)) {
		o.Threshold = Threshold{}
	}
	return o
}
