package hsic

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/blas/blas64"

	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/simd"
	"github.com/kernelnet/kernelnet/internal/engine/permute"
)

const (
	// screenedBatch is how many arrangements share one reading of K from memory.
	screenedBatch = 128
	// slabBytes is how much of L stays in the second-level cache.
	slabBytes = 512 << 10
	// screenedError bounds a statistic's error, relative to ‖K‖·‖L‖: that of the
	// sums, and of rounding both matrices.
	screenedError = simd.CrossError + 3.0/(1<<24)
)

// byScreening is byGathering for two variables, in single precision. Only whether
// a statistic reaches the observed one matters, so it repeats in double precision
// just those that are too close to call. The p-value is that of the other routes.
func (r *run) byScreening(ctx context.Context, plan permute.Plan, pair []*prepared) ([]float64, error) {
	held, err := r.hold(ctx, pair)
	if err != nil {
		return nil, err
	}
	s := newSingles(held.matrices[0], held.matrices[1])
	n := pair[0].set.Len()
	first := make([]int32, n)
	plan.Fill(first, 0, 0)
	observed := held.statistic(first)

	workers := make([]screenWorker, r.Backend.Threads())
	statistics := make([]float64, plan.Count)
	batch := min(screenedBatch, (plan.Count+len(workers)-1)/len(workers))
	return statistics, plan.Run(ctx, len(workers), batch, r.Progress, func(worker, lo, hi int) error {
		w := &workers[worker]
		if w.order == nil {
			*w = screenWorker{make([]int32, n), make([]int32, batch*s.n), make([]int32, batch*s.n)}
		}
		w.arrange(plan, s, lo, hi)
		w.sum(ctx, s, statistics[lo:hi])
		for a := lo; a < hi && ctx.Err() == nil; a++ {
			if math.Abs(statistics[a]-observed) <= 1.01*screenedError*s.scale {
				plan.Fill(w.order, a, 0)
				statistics[a] = held.statistic(w.order)
			}
		}
		return nil
	})
}

// singles are K and L in single precision, each over its norm, and padded with
// zeros to n rows. Each is cut into runs of columns that are stored one by one.
type singles struct {
	n, width int
	scale    float64     // ‖K‖·‖L‖
	panels   [][]float32 // of K, simd.CrossRows wide
	slabs    [][]float32 // of L, width wide
}

func newSingles(k, l blas64.General) *singles {
	const step = simd.CrossRows
	s := &singles{n: (k.Rows + step - 1) / step * step}
	s.width = min(max(slabBytes/4/s.n/step*step, simd.CrossColumns/2), simd.CrossColumns)
	normK, normL := math.Sqrt(simd.Dot(k.Data, k.Data)), math.Sqrt(simd.Dot(l.Data, l.Data))
	s.scale, s.panels, s.slabs = normK*normL, cutColumns(k, normK, s.n, step), cutColumns(l, normL, s.n, s.width)
	return s
}

// cutColumns leaves zero for values whose products would be subnormal, and so slow.
func cutColumns(m blas64.General, norm float64, rows, width int) [][]float32 {
	runs := (rows + width - 1) / width
	all, floor, scale := make([]float32, runs*rows*width), 1e-15*norm, 1/norm
	for i := range m.Rows {
		for run, row := 0, dense.Row(m, i); run*width < len(row); run++ {
			dst := all[(run*rows+i)*width:]
			for j, v := range row[run*width : min(len(row), (run+1)*width)] {
				if math.Abs(v) > floor {
					dst[j] = float32(v * scale)
				}
			}
		}
	}
	return slices.Collect(slices.Chunk(all, rows*width))
}

// screenWorker holds a batch of arrangements as offsets: to the row of a slab that
// each row of K meets, and to the row of a panel that each column of L meets.
type screenWorker struct {
	order         []int32
	rows, columns []int32
}

func (w *screenWorker) arrange(plan permute.Plan, s *singles, lo, hi int) {
	for b := range hi - lo {
		plan.Fill(w.order, lo+b, 0)
		for i := range s.n {
			row := i // the padding stays in place
			if i < len(w.order) {
				row = int(w.order[i])
			}
			w.rows[b*s.n+i], w.columns[b*s.n+row] = int32(row*s.width), int32(i*simd.CrossRows)
		}
	}
}

// sum lets the whole batch use a slab and a panel while they are in cache.
func (w *screenWorker) sum(ctx context.Context, s *singles, statistics []float64) {
	var sums [screenedBatch]float64
	for i, slab := range s.slabs {
		lo, hi := i*s.width, min(s.n, (i+1)*s.width)
		for p := 0; p < len(s.panels) && ctx.Err() == nil; p++ {
			for b := range statistics {
				rows := (*[simd.CrossRows]int32)(w.rows[b*s.n+p*simd.CrossRows:])
				sums[b] += simd.CrossDot(slab, rows, s.panels[p], w.columns[b*s.n+lo:b*s.n+hi])
			}
		}
	}
	for b := range statistics {
		statistics[b] = s.scale * sums[b]
	}
}
