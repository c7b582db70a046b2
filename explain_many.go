package kernelnet

import (
	"cmp"
	"context"
	"slices"

	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/fault"
)

// ExplainMany is to [Model.ExplainOne] what [Model.PredictMany] is to [Model.PredictOne].
func (m *Model) ExplainMany(ctx context.Context, records []map[string]any, opts *ExplainOptions) ([]Explanation, error) {
	o := cmp.Or(opts, new(ExplainOptions))
	if _, err := m.checkExplain(o); err != nil {
		return nil, err
	}
	all := make([]Explanation, 0, len(records))
	for block := range slices.Chunk(records, m.blockRows()) {
		first, warnings := len(all), make([]dataset.Warnings, len(block))
		locate := func(row int) fault.Place { return fault.Place{Row: first + row + 1} }
		explained, err := m.explain(ctx, o, locate, func() (any, error) { return m.input.ReadRecords(block, locate, warnings, nil) })
		if err != nil {
			return nil, err
		}
		for row, e := range explained {
			e.Notes = slices.Concat(e.Notes, warnings[row].Notes())
			all = append(all, e)
		}
	}
	return all, nil
}
