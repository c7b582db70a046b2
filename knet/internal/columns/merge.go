package columns

import (
	"cmp"
	"slices"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"

	"github.com/kernelnet/kernelnet/internal/base/dense"
)

// Fitted is the result of one fit, to be merged into a model.
type Fitted struct {
	outputs int
	shapes  []shape
	gains   []float64
	tables  []table // without axes
}

func (f *Fitted) add(s shape, t table, gain float64) {
	f.shapes, f.tables, f.gains = append(f.shapes, s), append(f.tables, t), append(f.gains, gain)
}

func (f *fit) fitted() *Fitted {
	result := &Fitted{outputs: len(f.Start)}
	for _, t := range f.terms {
		if t.kind == plane {
			f.addPlane(result, t)
			continue
		}
		effects := dense.New(t.coef.Rows, t.size)
		for c := range effects.Rows {
			f.kronecker.apply(dense.Row(effects, c), dense.Row(t.coef, c), blas.Trans, t.functions)
		}
		found := table{effects: dense.Transpose(effects)}
		if t.keys != nil {
			found.keys = &partition{marks: t.keys, exact: true}
		}
		result.add(t.shape, found, t.gain)
	}
	return result
}

// Leading returns the sets of inputs that the fits' terms read, the one of most gain first.
func Leading(fits ...*Fitted) (sets [][]int) {
	gains := map[[3]int]float64{}
	key := func(inputs []int) (k [3]int) {
		for i, j := range inputs {
			k[i] = j + 1
		}
		return k
	}
	for _, f := range fits {
		for k, s := range f.shapes {
			inputs := s.inputs()
			if _, seen := gains[key(inputs)]; !seen && inputs != nil {
				sets = append(sets, inputs)
			}
			gains[key(inputs)] += f.gains[k]
		}
	}
	slices.SortStableFunc(sets, func(a, b []int) int { return cmp.Compare(gains[key(b)], gains[key(a)]) })
	return sets
}

// Mean returns the model whose scores and effects are the means of those of the fits.
func (d *Design) Mean(fits ...*Fitted) *Model {
	outputs, share := fits[0].outputs, 1/float64(len(fits))
	m := &Model{inputs: d.inputs, intercept: make([]float64, outputs), slopes: dense.New(len(d.inputs), outputs)}
	tables, partitions := map[shape]int{}, map[*axis]int{}
	for _, f := range fits {
		for k, s := range f.shapes {
			found := f.tables[k]
			switch s.kind {
			case constant:
				floats.AddScaled(m.intercept, share, found.effects.Data)
				continue
			case line:
				v := d.variables[s.input]
				floats.AddScaled(dense.Row(m.slopes, s.input), share/v.deviation, found.effects.Data)
				floats.AddScaled(m.intercept, -share*v.mean/v.deviation, found.effects.Data)
				continue
			}
			if _, ok := tables[s]; !ok {
				var t table
				for _, a := range s.used() {
					if _, ok := partitions[a]; !ok {
						partitions[a], m.partitions = len(m.partitions), append(m.partitions, a.partition)
					}
					t.axes = append(t.axes, partitions[a])
				}
				tables[s], m.tables = len(m.tables), append(m.tables, t)
			}
			m.tables[tables[s]].add(share, found)
		}
	}
	return m
}

// add adds a share of the effects of another table on the same grid.
func (t *table) add(share float64, other table) {
	if other.keys == nil {
		if t.effects.Rows == 0 {
			t.effects = dense.New(other.effects.Rows, other.effects.Cols)
		}
		floats.AddScaled(t.effects.Data, share, other.effects.Data)
		return
	}
	var mine []float64
	if t.keys != nil {
		mine = t.keys.marks
	}
	keys := slices.Concat(mine, other.keys.marks)
	slices.Sort(keys)
	keys = slices.Compact(keys)
	effects := dense.New(len(keys), other.effects.Cols)
	scatter := func(share float64, from []float64, rows blas64.General) {
		at := 0
		for k, key := range from {
			for keys[at] != key {
				at++
			}
			floats.AddScaled(dense.Row(effects, at), share, dense.Row(rows, k))
		}
	}
	scatter(1, mine, t.effects)
	scatter(share, other.keys.marks, other.effects)
	t.keys, t.effects = &partition{marks: keys, exact: true}, effects
}
