package columns

import (
	"cmp"
	"context"
	"slices"

	"github.com/kernelnet/kernelnet/internal/base/parallel"
)

// screen admits those of the shapes that best explain the residual, and returns their number.
func (f *fit) screen(ctx context.Context, shapes []shape) (int, error) {
	f.measureNoise()
	copy(f.residual.Data, f.at.slopes.Data)
	found, err := f.candidates(ctx, shapes)
	if err != nil {
		return 0, err
	}

	// Each newcomer is weighed again after those before it, which may have taken its signal.
	var added, interactions int
	for _, c := range found {
		if len(f.terms) >= f.mostTerms() {
			break
		}
		if len(c.used()) > 1 && interactions >= roundInteractions {
			continue
		}
		t, err := f.newTerm(c.shape, nil)
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return 0, err
		}
		if f.bytes(t)+f.bytes(f.terms...) > f.Bytes {
			continue
		}
		s := f.gather(t)
		if f.weigh(t, s, screenIterations); f.profit(t, 1) <= 0 {
			continue
		}
		f.admit(t)
		f.update(t, s)
		if added++; len(c.used()) > 1 {
			interactions++
		}
	}
	// Simple terms go first in a sweep, so that they get what they can explain.
	slices.SortStableFunc(f.terms, func(a, b *term) int {
		return cmp.Or(cmp.Compare(len(a.used()), len(b.used())), cmp.Compare(a.coefficients(), b.coefficients()))
	})
	return added, nil
}

type candidate struct {
	shape
	profit float64
}

// candidates returns the new shapes that would each be worth their price, the best first.
func (f *fit) candidates(ctx context.Context, shapes []shape) ([]candidate, error) {
	known := map[shape]bool{}
	for _, t := range f.terms {
		known[t.shape] = true
	}
	var found []candidate
	for _, s := range shapes {
		if !known[s] {
			known[s], found = true, append(found, candidate{shape: s})
		}
	}
	judges := f.judges(found)
	cells := make([][]int32, len(judges))
	err := parallel.Try(ctx, len(judges), len(found), func(worker, k int) error {
		if cells[worker] == nil {
			cells[worker] = make([]int32, len(f.rows))
		}
		judge := judges[worker]
		t, err := judge.newTerm(found[k].shape, cells[worker])
		if err == nil && t.coefficients() > 0 {
			judge.weigh(t, judge.gather(t), screenIterations)
			found[k].profit = judge.profit(t, 1)
		}
		return err
	})
	found = slices.DeleteFunc(found, func(c candidate) bool { return !(c.profit > 0) })
	slices.SortStableFunc(found, func(a, b candidate) int { return cmp.Compare(b.profit, a.profit) })
	return found, err
}

// judges returns a view of f for each thread that will weigh the candidates. All but the
// first have buffers of their own, in the memory that the terms have not yet taken.
func (f *fit) judges(found []candidate) []*fit {
	rows, cells := float64(len(f.rows)), 1.0
	for _, c := range found {
		size := 1.0
		for _, a := range c.used() {
			size *= float64(a.size())
		}
		if c.kind == plane || c.kind == independent && size > rows {
			size = float64(f.Design.rows)
		}
		cells = max(cells, size)
	}
	outputs := float64(len(f.Start))
	bytes := rows*(24+outputs) + cells*(64+48*outputs)
	count := parallel.Workers(min(f.Threads, 1+int((f.Bytes-f.bytes(f.terms...))/bytes)), len(found))
	if count == 1 {
		return []*fit{f}
	}
	judges := make([]*fit, count)
	for k := range judges {
		view := *f
		if view.Threads = f.Threads / count; k > 0 {
			view.kronecker, view.sorter, view.buffers = kronecker{be: f.be}, sorter{}, buffers{}
		}
		judges[k] = &view
	}
	return judges
}
