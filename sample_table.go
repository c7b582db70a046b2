package kernelnet

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/fault"
	"github.com/kernelnet/kernelnet/internal/base/cell"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/engine/passes"
	"github.com/kernelnet/kernelnet/internal/front/folds"
	"github.com/kernelnet/kernelnet/internal/front/stream"
)

// learnFromCensus sets the job's input, whose categories are those of the whole table.
func (j *job) learnFromCensus(ctx context.Context, t *stream.Table) error {
	const mostLevels = 1_000_000 // that an encoder takes
	var failure error
	var uncounted []string
	j.columns.WholeRows = t.Rows
	j.columns.Counts = func(column string) map[string]int {
		counts, err := t.Levels(ctx, column, mostLevels)
		if failure = cmp.Or(failure, err); counts == nil {
			uncounted = append(uncounted, column)
		}
		return counts
	}
	in, err := j.learnInput(j.Table)
	if err = cmp.Or(failure, err); err != nil {
		return err
	}
	// The few levels of such a column that the sample has would flatter its held rows.
	uncounted = slices.DeleteFunc(uncounted, func(name string) bool { return !slices.Contains(in.Columns(), name) })
	if len(uncounted) == 0 {
		j.input = &in
		return nil
	}
	if cell.HasName(j.opts.Categorical, uncounted[0]) {
		return check.Inputf("column %s has too many categories to learn; merge the rare ones, or leave it out with %s",
			check.Column(uncounted[0]), check.Option("Ignore"))
	}
	j.notes.Addf("left out column %s, which has too many categories to learn", check.Column(uncounted[0]))
	j.columns.Ignore = append(slices.Clip(j.columns.Ignore), uncounted[0])
	j.columns.Categorical = slices.DeleteFunc(slices.Clone(j.columns.Categorical), func(name string) bool { return name == uncounted[0] })
	return j.learnFromCensus(ctx, t)
}

// standFor makes the job's rows stand for the table that they were drawn from, with the held ones last.
func (j *job) standFor(t *stream.Table, sample *stream.Sample, steps *stream.Steps) (err error) {
	h := new(holding) // ridge holds out nothing
	j.whole = &passes.Table{Rows: t.Rows, Codes: j.input.Codes(), Scant: j.scant(t, sample)}
	// A row that was drawn for an odd cell says as much as any other about the label, given its cells.
	// So its weight undoes that only where it judges.
	shares := slices.Repeat([]float64{1}, len(sample.Rows))
	copy(shares, sample.Rarity)
	if j.opts.Method == KNet {
		if h, err = newHolding(j.training, sample.Rows, j.input.Columns(), j.opts.Seed); err != nil {
			return err
		}
		train, held, err := h.divide(j.training, sample.Rows)
		if err != nil {
			return err
		}
		order := slices.Concat(train, held)
		shares = dense.Pick(shares, order)
		copy(shares[len(train):], dense.Pick(sample.Weights, held))
		j.training = j.subset(order)
		j.whole.Held, j.whole.HeldShare, j.whole.Split = len(held), sample.Chance*float64(len(held))/float64(len(order)), h.kind
	}
	if j.Weights != nil {
		floats.Mul(j.Weights, shares)
	} else if sample.Weights != nil {
		j.Weights = shares
	}
	j.whole.Whole = t.Passes(steps, j.encodedBytes(), func(rows *dataset.Table, first int) (passes.Batch, []bool, error) {
		b, labels, err := j.batch(rows)
		if err != nil {
			return b, nil, err
		}
		held, err := h.mark(rows, dense.Span(first, first+rows.Len()), labels)
		return b, held, err
	})
	return nil
}

// batch encodes rows as the job's own are, and returns their classes too.
func (j *job) batch(t *dataset.Table) (b passes.Batch, labels []int, err error) {
	if j.opts.Weight != "" {
		if b.Weights, err = folds.Weights(t, j.opts.Weight, j.opts.Label); err != nil {
			return b, nil, err
		}
	}
	x, err := j.input.Read(t, nil)
	if errors.Is(err, fault.ErrInput) { // a stray word that the sample missed, among many such as None
		return b, nil, check.Inputf("%w, or name the column in %s or %s",
			err, check.Option("Categorical"), check.Option("Ignore"))
	} else if err != nil {
		return b, nil, err
	}
	truth, err := readTruth(t, j.opts.Label, j.target.Classes)
	if err == nil {
		err = checkLabels(string(j.opts.Loss), t, truth)
	}
	if err != nil {
		return b, nil, err
	}
	b.X, b.Y = x.(mat.Matrix), truth.Values
	classes, labels := truth.Match(j.target.Classes)
	for i, label := range labels {
		if label >= len(j.target.Classes) { // they were too many to count
			return b, nil, check.Inputf("%s, column %s: the class %s is one of too many; merge the rare ones",
				t.Locate(i), check.Column(truth.Name), cell.Quote(classes[label]))
		}
		b.Y = append(b.Y, float64(label))
	}
	return b, labels, nil
}
