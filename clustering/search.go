package clustering

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"

	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/seed"
	"github.com/kernelnet/kernelnet/internal/base/simd"
)

const (
	mostLandmarks   = 500
	poolRows        = 4000 // among which landmarks start
	usualNeighbours = 6    // of a narrow kernel
	// clearGap is how many times more the next eigenvector must cut, for shapes to count as apart.
	// Along an unbroken chain of points the ratio is at most 4.
	clearGap = 12
	// clearValley is the depth, in standard errors, of a valley that parts two clumps.
	clearValley = 2
)

// A search looks for clusters among points.
type search struct {
	ctx        context.Context
	be         backend.Backend
	seed       uint64
	rows       blas64.General // in random order
	projection blas64.General // that gave the rows, if any
	unlike     []int          // classes from 0, or nil
}

// A candidate is a partition, with the cluster that it gives each point.
type candidate struct {
	partition
	labels []int
}

func (c *candidate) count() int    { return c.votes.Cols }
func (c *candidate) smallest() int { return slices.Min(sizes(c.labels, c.count())) }

// whole puts all points in one cluster.
func (s *search) whole() *candidate {
	return s.newGraph(dense.New(1, s.rows.Cols), 1).candidate(dense.Identity(1))
}

// fewest is the size below which a group is taken for stray points.
func (s *search) fewest() int { return max(5, s.rows.Rows/100) }

func (s *search) placeLandmarks(k int) blas64.General {
	const steps = 3
	count := min(mostLandmarks, max(s.rows.Rows/2, 2*k, 30))
	landmarks := spread(s.be, dense.Rows(s.rows, 0, min(s.rows.Rows, poolRows)), count, seed.Stream(s.seed, 1))
	if landmarks.Rows < k { // the pool may have missed rare points
		landmarks = spread(s.be, s.rows, count, seed.Stream(s.seed, 1))
	}
	lloyd(s.be, s.rows, landmarks, steps)
	return landmarks
}

// run finds k clusters, or chooses their number if k is 0.
func (s *search) run(k int) (*candidate, error) {
	landmarks := s.placeLandmarks(k)
	if landmarks.Rows <= max(k, 1) {
		return s.newGraph(landmarks, 1).candidate(dense.Identity(landmarks.Rows)), nil
	}
	shapes, err := s.shapes(landmarks, k)
	if err != nil || shapes != nil && k > 0 {
		return shapes, err
	}
	if k == 0 {
		return s.choose(landmarks, shapes)
	}
	clumps, err := s.clumps(landmarks, k)
	if err != nil {
		return nil, err
	}
	if clumps.count() < k || clumps.smallest() == 0 {
		centres := kMeans(s.be, s.rows, k, seed.Stream(s.seed, 3))
		return s.newGraph(centres, 1).candidate(dense.Identity(centres.Rows)), nil
	}
	return s.sharpen(clumps)
}

// shapes returns the clusters that a narrow kernel finds to be clearly apart, or nil. In a thick shape
// the outer landmarks reach across the gap, so it also tries fewer, which lie along the middle.
func (s *search) shapes(landmarks blas64.General, k int) (*candidate, error) {
	const crowd, fewest, steps = 15, 100, 8   // points to a landmark; landmarks; steps of k-means
	widths := []int{9, usualNeighbours, 4, 3} // the widest first, which spans a chance break in a shape
	if k == 0 {                               // a kernel that spans few points parts them by chance
		widths = slices.DeleteFunc(widths, func(n int) bool { return n < usualNeighbours && n*s.rows.Rows < 2*usualNeighbours*landmarks.Rows })
	}
	best, err := s.apart(landmarks, k, widths)
	for m := landmarks.Rows / 2; err == nil && best == nil && m >= max(fewest, 2*k); m /= 2 {
		if s.rows.Rows < crowd*m {
			continue
		}
		fewer := dense.Clone(dense.Rows(landmarks, 0, m))
		lloyd(s.be, dense.Rows(s.rows, 0, min(s.rows.Rows, poolRows)), fewer, steps)
		best, err = s.apart(fewer, k, []int{3})
	}
	return best, err
}

// apart tries ever narrower kernels, until the eigenvalues show a clear gap.
func (s *search) apart(landmarks blas64.General, k int, widths []int) (*candidate, error) {
	const rounding = 1e-9
	from, to := k, k
	if k == 0 {
		from, to = 2, mostChosen
	}
	for _, neighbours := range widths {
		g := s.newGraph(landmarks, neighbours).withoutIslands(s.fewest())
		g.dropStrays()
		if err := g.decompose(to+1, 0, nil); err != nil {
			return nil, err
		}
		for count := min(to, len(g.cuts)-1); count >= from; count-- {
			least := s.fewest()
			if neighbours < usualNeighbours { // such a kernel chips small pieces off anything
				least = max(least, s.rows.Rows/(4*count))
			}
			if g.cuts[count] > clearGap*max(g.cuts[count-1], rounding) {
				if c := g.cut(count); c.count() == count && c.smallest() >= least && !s.repeatsGiven(c) {
					return c, nil
				}
			}
		}
	}
	return nil, nil
}

// wideGraph ties each point to a share of the landmarks that one of k clusters would have.
func (s *search) wideGraph(landmarks blas64.General, k, vectors int) (*graph, error) {
	const parts, slack = 8, 0.03
	neighbours := max(5, landmarks.Rows/(k*parts))
	g := s.newGraph(landmarks, min(neighbours, max(2, landmarks.Rows/k)))
	return g, g.decompose(vectors, slack, s.unlike)
}

func (s *search) clumps(landmarks blas64.General, k int) (*candidate, error) {
	g, err := s.wideGraph(landmarks, k, k)
	if err != nil {
		return nil, err
	}
	return g.cut(k), nil
}

// choose returns the clumps with the widest eigengap, of those that valleys part and that outnumber
// the shapes. Failing that it returns the shapes, which may be nil, or else one cluster.
func (s *search) choose(landmarks blas64.General, shapes *candidate) (*candidate, error) {
	const usualCount, tries = 4, 8
	if shapes == nil {
		shapes = s.whole()
	}
	g, err := s.wideGraph(landmarks, usualCount, mostChosen+1)
	if err != nil {
		return nil, err
	}
	var counts []int
	var gaps []float64
	for k := shapes.count() + 1; k < len(g.cuts); k++ {
		counts, gaps = append(counts, k), append(gaps, g.cuts[k-1]-g.cuts[k])
	}
	order := make([]int, len(gaps))
	floats.ArgsortStable(gaps, order)
	for _, i := range order[:min(tries, len(order))] {
		if err := s.ctx.Err(); err != nil {
			return nil, err
		}
		c := g.cut(counts[i])
		if c.count() > 1 && c.smallest() >= s.fewest() && s.shallowest(c) > clearValley {
			return c, nil
		}
	}
	return shapes, nil
}

// shallowest returns the least depth of the valley between any two clusters, along the line through their
// means. Each point is placed by means that leave it out, or many columns would part any two groups.
func (s *search) shallowest(c *candidate) float64 {
	members, means := make([][]int, c.count()), dense.New(c.count(), s.rows.Cols)
	for i, label := range c.labels {
		members[label] = append(members[label], i)
	}
	for label, rows := range members {
		if len(rows) < 2 {
			return 0
		}
		copy(dense.Row(means, label), dense.ColumnMeans(dense.Gather(s.rows, rows)))
	}
	least, line, offset := math.Inf(1), make([]float64, s.rows.Cols), make([]float64, s.rows.Cols)
	for a := range members {
		for b := range a {
			floats.SubTo(line, dense.Row(means, b), dense.Row(means, a))
			var both []float64
			var medians [2]float64
			for side, label := range [2]int{a, b} {
				start := len(both)
				for _, i := range members[label] {
					floats.SubTo(offset, dense.Row(s.rows, i), dense.Row(means, label))
					own := float64(2*side-1) * simd.Dot(offset, offset) / float64(len(members[label])-1)
					both = append(both, simd.Dot(dense.Row(s.rows, i), line)-own)
				}
				slices.Sort(both[start:])
				medians[side] = both[(start+len(both))/2]
			}
			if medians[1] <= medians[0] {
				return 0
			}
			slices.Sort(both)
			least = min(least, valley(both, medians[0], medians[1]))
		}
	}
	return least
}
