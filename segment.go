package kernelnet

import (
	"cmp"
	"math"

	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/internal/base/cell"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/front/folds"
	"github.com/kernelnet/kernelnet/internal/front/score"
)

// A Segment is the rows that have one value in a column or, of over 20 different numbers, a fifth of them.
type Segment struct {
	Name string
	// Metrics have the segment's own baseline, and no confusion matrix.
	*Metrics
}

// segmentCells returns those of the named column, or nil if none is named.
func segmentCells(t *dataset.Table, name string) ([]string, error) {
	if name == "" {
		return nil, nil
	}
	column, err := t.Column(name)
	if err != nil {
		return nil, err
	}
	cells := make([]string, t.Len())
	for row := range cells {
		cells[row] = column.Text(row)
		if _, plain := cell.Number(cells[row]); !plain && !math.IsNaN(column.Number(row)) { // such as 1,5 or 15%
			cells[row] = cell.Format(column.Number(row))
		}
	}
	return cells, nil
}

// scoreBy scores all the rows, and then each segment of them. The cells may be nil.
func (s scoring) scoreBy(p *Predictions, truth *dataset.Target, cells []string) *Metrics {
	m := s.score(p, truth)
	names, members := score.Segments(dataset.Respelled(cells))
	for k, rows := range members {
		own := s
		own.weights, own.groups, own.positive = dense.Pick(s.weights, rows), dense.Pick(s.groups, rows), cmp.Or(s.positive, m.Positive)
		part := own.score(p.pick(rows), folds.Subset(truth, rows))
		part.Confusion, part.WeightedConfusion = nil, nil
		m.Segments = append(m.Segments, Segment{names[k], part})
	}
	return m
}
