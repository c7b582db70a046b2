package kernelnet

import (
	"slices"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/gp"
	"github.com/kernelnet/kernelnet/internal/base/cell"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/front/estimator"
	"github.com/kernelnet/kernelnet/internal/front/score"
	"github.com/kernelnet/kernelnet/knet"
)

// settleLoss fills in the loss and the task that the other options imply.
func (o *Options) settleLoss() error {
	if o.Quantile != 0 {
		o.Quantile, o.Quantiles = 0, append(slices.Clip(o.Quantiles), o.Quantile)
	}
	switch {
	case o.Loss != "":
	case len(o.Quantiles) > 0:
		o.Loss = gp.Quantile
	case o.Power != 0:
		o.Loss = gp.Tweedie
	case o.Exposure != "":
		o.Loss = gp.Poisson
	}
	switch {
	case o.Method == Ridge && (len(o.Quantiles) > 1 || slices.Contains(o.Quantiles, 0)):
		return check.Optionf("the method %s predicts one quantile, between 0 and 1; give one in %s, or choose the method %s",
			Ridge, check.Option("Quantiles"), KNet)
	case o.Method == GP && o.Loss == gp.Quantile:
		return check.Optionf("the method %s lacks the loss %s; take the bounds of its intervals for quantiles, or set %s to %s or %s",
			o.Method, o.Loss, check.Option("Method"), KNet, Ridge)
	case o.Exposure != "" && (o.Loss == gp.Logistic || o.Loss == gp.Quantile || o.Task == dataset.Classify):
		return check.Optionf("%s needs the mean of a number; choose the loss poisson, gamma or tweedie, and the task regress",
			check.Option("Exposure"))
	case o.Loss == "" || o.Loss == gp.Squared && o.Method == Ridge: // which classifies too
		return nil
	}
	task := dataset.Regress
	if o.Loss == gp.Logistic {
		task = dataset.Classify
	}
	if o.Task != dataset.Auto && o.Task != task {
		return check.Optionf("the loss %s does not suit that %s; logistic is for classes, and the others for numbers",
			o.Loss, check.Option("Task"))
	}
	o.Task = task
	return nil
}

// numberLoss leaves out the loss of classes, of which a network or a process has only one.
func (o *Options) numberLoss() knet.Loss {
	if o.Loss == gp.Logistic {
		return ""
	}
	return knet.Loss(o.Loss)
}

// checkLabels refuses the first label in t that a loss has no value for.
func checkLabels(loss string, t *dataset.Table, truth *dataset.Target) error {
	l := knet.Loss(loss)
	row := slices.IndexFunc(truth.Values, func(y float64) bool { return !l.Takes(y) })
	if row < 0 {
		return nil
	}
	other := "squared or huber"
	if truth.Values[row] == 0 {
		other = "tweedie"
	}
	return check.Inputf("%s, column %s: the loss %s cannot take the label %s; correct it, or choose the loss %s",
		t.Locate(row), check.Column(truth.Name), loss, cell.Format(truth.Values[row]), other)
}

// findExposure spells the option Exposure as the table does.
func (j *job) findExposure() error {
	o := j.opts
	if o.Exposure == "" {
		return nil
	}
	if estimator.KindOf(j.kernel) != estimator.Rows {
		return check.Optionf("%s needs a kernel on columns; leave it out, or divide the label by it", check.Option("Exposure"))
	}
	column, err := j.Table.Rows(nil).Column(o.Exposure)
	if err != nil {
		return err
	}
	others := []string{j.target.Name, o.Weight, o.Time, o.Group}
	if k := slices.IndexFunc(others, func(name string) bool { return cell.SameName(name, column.Name) }); k >= 0 {
		return check.Optionf("column %s is the exposure, and cannot be that of %s too; name another",
			check.Column(column.Name), check.Option([]string{"Label", "Weight", "Time", "Group"}[k]))
	}
	o.Exposure = column.Name
	return nil
}

func (m *Model) loss() score.Loss { return m.estimator.Describe().Loss }

// exposures returns those of the encoded rows, or nil if m has none.
func (m *Model) exposures(samples any) []float64 {
	if m.exposure == "" {
		return nil
	}
	return mat.Col(nil, m.input.Roles("", "", m.exposure, nil).Exposure[0], samples.(mat.Matrix))
}

// severalQuantiles returns the network of m, if that predicts more than one quantile.
func (m *Model) severalQuantiles() *knet.Model {
	if n, ok := m.estimator.Unwrap().(*knet.Model); ok && len(n.Levels()) > 1 {
		return n
	}
	return nil
}

// A QuantileScore is how well one quantile was predicted.
type QuantileScore struct {
	Level   float64 `json:"quantile"`
	Pinball float64 `json:"pinball_loss"`
	// Coverage is the share of the rows that are not above their quantile. It should be near Level.
	Coverage float64 `json:"coverage"`
}

func (s scoring) scoreQuantiles(p *Predictions, actual []float64) (scores []QuantileScore) {
	for k, level := range s.loss.Levels {
		losses, below := make([]float64, len(actual)), make([]float64, len(actual))
		for row, y := range actual {
			q := p.Values[row]
			if p.Quantiles != nil {
				q = p.Quantiles[row][k]
			}
			if losses[row] = score.Pinball(level, y, q); y <= q {
				below[row] = 1
			}
		}
		scores = append(scores, QuantileScore{level, stat.Mean(losses, s.weights), stat.Mean(below, s.weights)})
	}
	return scores
}
