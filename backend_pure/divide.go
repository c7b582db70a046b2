package backend_pure

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/lapack/gonum"

	"github.com/kernelnet/kernelnet/internal/base/parallel"
	"github.com/kernelnet/kernelnet/internal/base/simd"
	"github.com/kernelnet/kernelnet/internal/engine/blocked"
)

const epsilon = 0x1p-53

// support says in which half of the columns a vector can be non-zero.
type support int

const (
	leftHalf support = iota
	bothHalves
	rightHalf
)

// pair is an eigenpair of one half of a tridiagonal matrix.
type pair struct {
	value   float64
	weight  float64 // its element of the rank-one change that joins the halves
	row     int     // of its vector
	support support
}

// merger is the scratch space for joining two halves.
type merger struct {
	order, column []int
	live, settled []pair
	equation      buffer[float64]
}

// divide decomposes a tridiagonal matrix by Cuppen's method. It overwrites the
// diagonal with the values, in no order, and the zeroed Z with their vectors.
func (s *eigensolver) divide(diagonal, off []float64, z blocked.Dense) bool {
	n := len(diagonal)
	switch n {
	case 1:
		z.Data[0] = 1
		return true
	case 2:
		first, second, cos, sin := gonum.Implementation{}.Dlaev2(diagonal[0], off[1], diagonal[1])
		diagonal[0], z.Row(0)[0], z.Row(0)[1] = first, cos, sin
		diagonal[1], z.Row(1)[0], z.Row(1)[1] = second, -sin, cos
		return true
	}
	// T is its two halves, less |link| at the corners where they meet, plus a
	// matrix of rank one.
	h := (n + 2) / 4 * 2
	link := off[h]
	diagonal[h-1] -= math.Abs(link)
	diagonal[h] -= math.Abs(link)
	if !s.divideHalves(diagonal, off, z, h) {
		return false
	}
	s.deflate(diagonal, z, h, link)
	return len(s.live) == 0 || s.merge(diagonal, z, h, 2*math.Abs(link))
}

// sharedSize is the order from which a half is worth a goroutine.
const sharedSize = 192

// divideHalves decomposes the blocks before and after row h.
func (s *eigensolver) divideHalves(diagonal, off []float64, z blocked.Dense, h int) bool {
	n, threads := len(diagonal), s.threads
	if threads < 2 || n < sharedSize {
		return s.divide(diagonal[:h], off[:h], z.Slice(0, h, 0, h)) && s.divide(diagonal[h:], off[h:], z.Slice(h, n, h, n))
	}
	other := eigensolvers.Get().(*eigensolver)
	defer other.release(n)
	s.threads, other.threads = threads-threads/2, threads/2
	solvers, ends, ok := [2]*eigensolver{s, other}, [3]int{0, h, n}, [2]bool{}
	_ = parallel.Striped(context.Background(), 2, 2, func(_, i int) { // never cancelled
		lo, hi := ends[i], ends[i+1]
		ok[i] = solvers[i].divide(diagonal[lo:hi], off[lo:hi], z.Slice(lo, hi, lo, hi))
	})
	s.threads = threads
	return ok[0] && ok[1]
}

// deflate sorts the pairs of both halves into those that the link leaves as they
// are, and live ones, whose values are distinct and ascending.
func (s *eigensolver) deflate(values []float64, z blocked.Dense, h int, link float64) {
	const tolerance = 4 * epsilon
	s.live, s.settled = s.live[:0], s.settled[:0]
	for _, i := range s.ascending(values) {
		next := pair{values[i], z.Row(i)[h-1] / math.Sqrt2, i, leftHalf}
		if i >= h {
			next.weight, next.support = z.Row(i)[h]/math.Copysign(math.Sqrt2, link), rightHalf
		}
		if math.Abs(2*link*next.weight) <= tolerance {
			s.settled = append(s.settled, next)
			continue
		}
		if len(s.live) > 0 {
			// If the values are close, a rotation moves all the weight to one vector.
			last := s.live[len(s.live)-1]
			squares := last.weight*last.weight + next.weight*next.weight
			if gap := next.value - last.value; math.Abs(gap*last.weight*next.weight) <= tolerance*squares {
				norm := math.Sqrt(squares)
				cos, sin := next.weight/norm, -last.weight/norm
				rotate(z.Row(last.row), z.Row(next.row), cos, sin)
				last.value += gap * sin * sin
				next.value -= gap * sin * sin
				next.weight = norm
				if last.support != next.support {
					next.support = bothHalves
				}
				s.live, s.settled = s.live[:len(s.live)-1], append(s.settled, last)
			}
		}
		s.live = append(s.live, next)
	}
	for _, p := range s.settled {
		values[p.row] = p.value
	}
}

func rotate(x, y []float64, cos, sin float64) {
	for i, v := range x {
		x[i], y[i] = cos*v+sin*y[i], cos*y[i]-sin*v
	}
}

// merge replaces the live pairs with those of the whole matrix, which take the
// first rows of Z.
func (s *eigensolver) merge(values []float64, z blocked.Dense, h int, rho float64) bool {
	n, k := z.Rows, len(s.live)

	// Grouping the old vectors by support lets the products skip their zeros.
	old := s.buffers.rows.matrix(k, n)
	s.column = slices.Grow(s.column[:0], k)[:k]
	var ends [rightHalf + 1]int
	placed := 0
	for group := range ends {
		for j, p := range s.live {
			if p.support == support(group) {
				s.column[j] = placed
				copy(old.Row(placed), z.Row(p.row))
				placed++
			}
		}
		ends[group] = placed
	}
	vacant := 0
	for _, p := range s.settled {
		if p.row < k {
			for s.live[vacant].row < k {
				vacant++
			}
			to := s.live[vacant].row
			values[to] = p.value
			copy(z.Row(to), z.Row(p.row))
			vacant++
		}
	}

	mixing := s.buffers.mixing.matrix(k, k)
	if !s.solveRankOne(values[:k], mixing, rho) {
		return false
	}
	left, right := ends[bothHalves], ends[leftHalf]
	s.gemm(blas.NoTrans, 1, mixing.Slice(0, k, 0, left), old.Slice(0, left, 0, h), 0, z.Slice(0, k, 0, h))
	s.gemm(blas.NoTrans, 1, mixing.Slice(0, k, right, k), old.Slice(right, k, h, n), 0, z.Slice(0, k, h, n))
	return true
}

// solveRankOne decomposes diag(values) + rho·w·wᵀ for the live pairs. Following
// Gu and Eisenstat it recomputes w from the roots, which keeps the vectors
// orthogonal however close those are.
func (s *eigensolver) solveRankOne(roots []float64, vectors blocked.Dense, rho float64) bool {
	scratch := s.equation.matrix(4, len(roots))
	eq := secular{poles: scratch.Row(0), squares: scratch.Row(1), constant: 1 / rho}
	weights, vector := scratch.Row(2), scratch.Row(3)
	for j, p := range s.live {
		eq.poles[j], eq.squares[j], weights[j] = p.value, p.weight*p.weight, 1
	}
	for i, pole := range eq.poles {
		origin, offset, ok := eq.root(i)
		if !ok {
			return false
		}
		roots[i] = origin + offset
		gaps, own := vectors.Row(i), weights[i]
		simd.Gaps(gaps, weights, eq.poles, pole, origin, offset)
		weights[i] = own * gaps[i] // its own term has no divisor
	}
	for j, p := range s.live {
		weights[j] = math.Copysign(math.Sqrt(-weights[j]), p.weight)
	}
	for i := range roots {
		row := vectors.Row(i)
		floats.DivTo(vector, weights, row)
		scale := 1 / math.Sqrt(simd.Dot(vector, vector))
		for j, column := range s.column {
			row[column] = scale * vector[j]
		}
	}
	return true
}
