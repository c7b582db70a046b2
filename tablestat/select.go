package tablestat

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/hsic"
	"github.com/kernelnet/kernelnet/internal/base/dense"
)

// RankedColumn is a selected column. Its figures are as in [hsic.Feature].
type RankedColumn struct {
	Column      string  `json:"column"`
	Explained   float64 `json:"explained"`
	Alone       float64 `json:"hsic"`
	Significant bool    `json:"significant"`
	Partner     string  `json:"partner,omitempty"`
	CopyOf      string  `json:"copy_of,omitempty"`
}

// Selection is the outcome of [Select].
type Selection struct {
	// Features are the names in Ranking, which is in the order chosen.
	Features  []string       `json:"features"`
	Ranking   []RankedColumn `json:"ranking"`
	Estimator string         `json:"estimator"`
	Label     string         `json:"label"`
	Kernel                   // on the label
	Rows      int            `json:"rows"`
	Seed      uint64         `json:"seed"`
	Seconds   float64        `json:"seconds"`
	Verdict   string         `json:"verdict"`
}

// Select ranks the k columns of t on which the target depends most, as
// [hsic.Select] does. A k of 0 means 10, or all the columns if there are fewer.
func Select(ctx context.Context, t *dataset.Table, target *dataset.Target, k int, opts *Options) (*Selection, error) {
	o, err := opts.withDefaults()
	if err != nil {
		return nil, err
	}
	f := &frame{Options: o, table: t}
	if err := f.encode(nil, target.Name); err != nil {
		return nil, err
	}
	options := &hsic.SelectOptions{Seed: o.Seed, Backend: o.Backend, MaxMemory: o.MaxMemory, Progress: o.Progress}
	x := dense.Slice(f.x, 0, t.Len(), 0, len(f.inputs))
	for c, in := range f.inputs { // in place, as no column is encoded left of its own number
		dense.Mat(x).SetCol(c, f.values(in))
		if in.Kind == dataset.Category {
			options.Categorical = append(options.Categorical, c)
		}
	}
	label := hsic.Categorical(target.Labels)
	if target.Task == dataset.Regress {
		label = hsic.Column(target.Values)
	}
	start := time.Now()
	chosen, err := hsic.Select(ctx, dense.Mat(x), label, cmp.Or(k, min(10, x.Cols)), options)
	if err != nil {
		return nil, err
	}
	s := &Selection{
		Estimator: "greedy-hsic", Label: target.Name, Kernel: Kernel(chosen.Target),
		Rows: t.Len(), Seed: o.Seed, Seconds: time.Since(start).Seconds(),
	}
	names := append([]string{""}, f.names()...) // so that -1 has no name
	var significant []string
	for _, c := range chosen.Features {
		name := names[c.Column+1]
		s.Features = append(s.Features, name)
		s.Ranking = append(s.Ranking,
			RankedColumn{name, c.Explained, c.Alone, c.Significant, names[c.Partner+1], names[c.CopyOf+1]})
		if c.Significant {
			significant = append(significant, name)
		}
	}
	switch len(significant) {
	case 0:
		s.Verdict = fmt.Sprintf("No column tells more about %s than chance would.", s.Label)
	case len(s.Features):
		s.Verdict = fmt.Sprintf("%s depends on %s, and each adds to those before it.", s.Label, inProse(significant))
	default:
		s.Verdict = fmt.Sprintf("%s depends on %s; the rest add no more than chance would.", s.Label, inProse(significant))
	}
	return s, nil
}
