package cli

import (
	"context"
	"math"
	"regexp"
	"strconv"

	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/ica"
	"github.com/kernelnet/kernelnet/internal/base/cell"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/front/structured"
)

// requireMixtures refuses text, which would be unmixed as if its one-hot columns were signals.
func requireMixtures(t *dataset.Table, encoder *dataset.Encoder, r *readFlags) error {
	const remedy = "ica unmixes columns of numbers, with a row for each time, pixel or node"
	declared := cell.IndexNames(r.categorical)
	for _, input := range encoder.Inputs() {
		if _, asked := declared.Find(input.Name); input.Kind != dataset.Number && !asked {
			return check.Inputf("column %s holds text, but %s; leave it out with --ignore", check.Column(input.Name), remedy)
		}
	}
	_, words, err := structured.Columns(t, r.ignore)
	if err == nil && len(words) > 0 && encoder.Width() < 2 {
		err = check.Inputf("column %s holds text, and one column is left; %s", check.Column(words[0]), remedy)
	}
	return err
}

var gridPattern = regexp.MustCompile(`^(\d{1,9})\s*[xX×,]\s*(\d{1,9})$`)

// withStructure returns the options with the grid or the edges that the flags give.
func (a *app) withStructure(ctx context.Context, f *icaFlags) (o ica.Options, err error) {
	o = f.options
	if f.grid != "" {
		sides := gridPattern.FindStringSubmatch(f.grid)
		if sides != nil { // they are short runs of digits
			o.Grid.Height, _ = strconv.Atoi(sides[1])
			o.Grid.Width, _ = strconv.Atoi(sides[2])
		}
		if o.Grid == (ica.Grid{}) {
			return o, check.Optionf("--grid is %q; write the height and the width, as in 480x640", f.grid)
		}
	}
	if f.edges != "" {
		o.Edges, err = a.readEdges(ctx, f.edges)
	}
	return o, err
}

// readEdges reads two columns of row numbers, which count from 1 unless one of them is 0.
func (a *app) readEdges(ctx context.Context, source string) ([][2]int, error) {
	t, err := a.read(ctx, source, new(readFlags))
	if err != nil {
		return nil, err
	}
	if len(t.Names()) != 2 {
		return nil, check.Inputf("%s has %s; an edge list has two, the numbers of the rows that an edge joins",
			source, cell.Count(len(t.Names()), "column"))
	}
	edges, first := make([][2]int, t.Len()), 1
	for end, name := range t.Names() {
		column, _ := t.Column(name) // it is the table's own
		for i := range edges {
			v := column.Number(i)
			if !(v >= 0 && v <= math.MaxInt32 && v == math.Trunc(v)) {
				return nil, check.Inputf("%s: %s is not the number of a row; count the data's rows from 1",
					t.Locate(i), cell.Quote(column.Text(i)))
			}
			edges[i][end], first = int(v), min(first, int(v))
		}
	}
	a.notef("the edges count the data's rows from %d", first)
	for i, e := range edges {
		edges[i] = [2]int{e[0] - first, e[1] - first}
	}
	return edges, nil
}
