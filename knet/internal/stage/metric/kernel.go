package metric

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"

	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/simd"
	"github.com/kernelnet/kernelnet/internal/engine/algebra"
	"github.com/kernelnet/kernelnet/internal/engine/pairwise"
	"github.com/kernelnet/kernelnet/knet/internal/layer"
)

const (
	stripRows  = 48   // of a kernel matrix, are worked on at a time
	directions = 8    // of the mix
	nearest    = 0.02 // is the least distance at which the corner of exp(−r) is differentiated
)

// The parameters come in groups, and all but the mix are logarithms. A code's stretch is the product
// of four: that of all codes, its input's, its role's and its own. So is its weight in the linear kernel.
const (
	stretchOfAll = iota
	stretchOfInput
	stretchOfRole
	stretchOfCode
	weightOfAll
	weightOfInput
	weightOfRole
	weightOfCode
	amplitudes // of Matérn's kernels 1/2, 3/2 and 5/2
	noise
	mix // of the stretched codes, into a few more directions
	groups
)

// parameters set a kernel. A gradient has the same shape.
type parameters [groups][]float64

func (d *design) zeros() (p parameters) {
	codes := len(d.owners)
	for g, size := range [groups]int{1, d.inputs, int(roles), codes, 1, d.inputs, int(roles), codes, 3, 1, codes * directions} {
		p[g] = make([]float64, size)
	}
	return p
}

// start returns a smooth kernel that treats all inputs alike, for scores and noise of the given variances.
func (d *design) start(signal, noises float64, rng *rand.Rand) parameters {
	p := d.zeros()
	p[stretchOfAll][0] = -math.Log(float64(d.inputs))/2 - 1
	p[weightOfAll][0] = -math.Log(float64(d.inputs))/2 - 1 + math.Log(min(signal, 1))/2
	floats.AddConst(math.Log(signal), p[amplitudes])
	floats.Add(p[amplitudes], []float64{-1, -0.5, -1})
	p[noise][0] = math.Log(noises)
	for k := range p[mix] {
		p[mix][k] = 0.02 * rng.NormFloat64()
	}
	return p
}

// products returns each code's product of the four groups from the given one on.
func (d *design) products(p parameters, from int) []float64 {
	each := make([]float64, len(d.owners))
	for k := range each {
		each[k] = math.Exp(p[from][0] + p[from+1][d.owners[k]] + p[from+2][d.roles[k]] + p[from+3][k])
	}
	return each
}

// share adds the gradient in the logarithms of those products to that of their groups.
func (d *design) share(g parameters, from int, each []float64) {
	for k, v := range each {
		g[from][0] += v
		g[from+1][d.owners[k]] += v
		g[from+2][d.roles[k]] += v
		g[from+3][k] += v
	}
}

// kernel is the metric's, plus a constant, plus a linear kernel on the weighted codes, which is an additive model.
type kernel struct {
	layer.Metric
	weights         []float64
	constant, noise float64
}

func (d *design) kernel(p parameters, constant float64) *kernel {
	k := &kernel{weights: d.products(p, weightOfAll), constant: constant, noise: math.Exp(p[noise][0])}
	k.Stretches = d.products(p, stretchOfAll)
	k.Mix = dense.Clone(dense.Of(len(d.owners), directions, p[mix]))
	for j, stretch := range k.Stretches {
		floats.Scale(stretch, dense.Row(k.Mix, j))
	}
	a, b, c := math.Exp(p[amplitudes][0]), math.Exp(p[amplitudes][1]), math.Exp(p[amplitudes][2])
	k.Profile = [3]float64{a + b + c, b + c, c / 3}
	return k
}

// batch is some rows as a kernel sees them.
type batch struct {
	codes, weighted, points blas64.General
	set                     *pairwise.Set
}

func (k *kernel) batch(be backend.Backend, codes blas64.General) batch {
	b := batch{codes: codes, weighted: dense.Clone(codes), points: k.Points(be, codes, new([]float64))}
	for _, row := range dense.Split(b.weighted) {
		simd.Mul(row, k.weights)
	}
	b.set = pairwise.NewSet(be, b.points)
	return b
}

// fill stores the lower triangles of the kernel and of the distances among a batch.
func (k *kernel) fill(be backend.Backend, dst, distances blas64.General, b batch) {
	for lo := 0; lo < dst.Rows; lo += 2 * stripRows {
		hi := min(dst.Rows, lo+2*stripRows)
		b.set.SquaredDistances(dense.Slice(distances, lo, hi, 0, hi), dense.Rows(b.points, lo, hi), 0)
		for i := lo; i < hi; i++ {
			k.Kernel(dense.Row(dst, i)[:hi], dense.Row(distances, i)[:hi])
			floats.AddConst(k.constant, dense.Row(dst, i)[:hi])
		}
		be.Gemm(blas.NoTrans, blas.Trans, 1, dense.Rows(b.weighted, lo, hi), dense.Rows(b.weighted, 0, hi), 1, dense.Slice(dst, lo, hi, 0, hi))
	}
}

// gradient returns that of ½·tr(ΓK), but for the noise. It reads the lower triangle of gamma, which
// it overwrites. Along the points it is the matrix Q of the iterative spectral method.
func (d *design) gradient(be backend.Backend, p parameters, k *kernel, b batch, gamma, distances blas64.General) parameters {
	n, codes := gamma.Rows, b.codes.Cols
	g, byWeight, byStretch := d.zeros(), make([]float64, codes), make([]float64, codes)
	a0, a1, a2 := math.Exp(p[amplitudes][0]), math.Exp(p[amplitudes][1]), math.Exp(p[amplitudes][2])
	mixed := dense.Slice(b.points, 0, n, codes, b.points.Cols)
	pulls := dense.New(n, mixed.Cols) // the gradient in the mixed directions of each point
	degrees, decay, buf := make([]float64, n), make([]float64, n), []float64(nil)
	var sums [3]float64 // of Γ·exp(−r) times 1, r and r²
	for lo := 0; lo < n; lo += stripRows {
		hi := min(n, lo+stripRows)
		strip := dense.Slice(gamma, lo, hi, 0, hi)
		for i := lo; i < hi; i++ {
			dense.Row(gamma, i)[i] /= 2
			clear(dense.Row(gamma, i)[i+1 : hi])
		}
		product := dense.Resize(&buf, hi-lo, codes)
		be.Gemm(blas.NoTrans, blas.NoTrans, 2, strip, dense.Rows(b.weighted, 0, hi), 0, product)
		for i := lo; i < hi; i++ {
			simd.Mul(dense.Row(product, i-lo), dense.Row(b.weighted, i))
			floats.Add(byWeight, dense.Row(product, i-lo))

			// Γ becomes Ψ = Γ ⊙ −k′(r)/r.
			psi, r := dense.Row(gamma, i)[:i], dense.Row(distances, i)[:i]
			simd.ExpScaled(decay[:i], r, -1)
			s0, s1, s2 := dense.Row(gamma, i)[i], 0.0, 0.0
			for j, r := range r {
				v := psi[j] * decay[j]
				s0, s1, s2 = s0+v, s1+v*r, s2+v*r*r
				if r < nearest {
					r = nearest
				}
				psi[j] = v * (a0/r + a1 + a2/3*(1+r))
			}
			sums[0], sums[1], sums[2], dense.Row(gamma, i)[i] = sums[0]+s0, sums[1]+s1, sums[2]+s2, 0
			degrees[i] += simd.Sum(psi)
			floats.Add(degrees[:i], psi)
		}
		product = dense.Resize(&buf, hi-lo, b.points.Cols)
		be.Gemm(blas.NoTrans, blas.NoTrans, 1, strip, dense.Rows(b.points, 0, hi), 0, product)
		be.Gemm(blas.Trans, blas.NoTrans, 1, strip, dense.Rows(mixed, lo, hi), 1, dense.Rows(pulls, 0, hi))
		for i := lo; i < hi; i++ {
			row := dense.Row(product, i-lo)
			floats.Add(dense.Row(pulls, i), row[codes:])
			simd.Mul(row[:codes], dense.Row(b.points, i)[:codes])
			simd.Axpy(2, row[:codes], byStretch)
		}
	}
	for i, degree := range degrees {
		for j, z := range dense.Row(b.points, i)[:codes] {
			byStretch[j] -= degree * z * z
		}
		floats.AddScaled(dense.Row(pulls, i), -degree, dense.Row(mixed, i))
	}
	g[mix] = algebra.Product(be, blas.Trans, blas.NoTrans, dense.Slice(b.points, 0, n, 0, codes), pulls).Data
	for j, v := range g[mix] {
		byStretch[j/mixed.Cols] += v * p[mix][j]
	}
	d.share(g, stretchOfAll, byStretch)
	d.share(g, weightOfAll, byWeight)
	g[amplitudes] = []float64{a0 * sums[0], a1 * (sums[0] + sums[1]), a2 * (sums[0] + sums[1] + sums[2]/3)}
	return g
}

// mean returns that of some parameters. Searches from one start agree on the order of the mixed directions.
func (d *design) mean(all []parameters) parameters {
	mean := d.zeros()
	for _, p := range all {
		for g := range groups {
			floats.AddScaled(mean[g], 1/float64(len(all)), p[g])
		}
	}
	return mean
}
