package kernelmat

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/simd"
)

// Precomputed looks its values up in a symmetric matrix. Its samples are row
// numbers, from 0: fit on some and predict on others.
type Precomputed struct{ Matrix mat.Matrix }

// Eval implements [Kernel].
func (k Precomputed) Eval(a, b int) float64 { return k.Matrix.At(a, b) }

func (k Precomputed) validate() error {
	const tolerance = 1e-6 // admits a matrix that was stored in single precision
	a, err := check.Matrix("the precomputed matrix", k.Matrix)
	if err != nil {
		return err
	}
	if a.Rows != a.Cols {
		return check.Inputf("the precomputed matrix is %d×%d; pass the square matrix of all samples, training and test", a.Rows, a.Cols)
	}
	for i := range a.Rows {
		for j, v := range dense.Row(a, i)[:i] {
			size := max(math.Abs(v), math.Abs(a.Data[i*a.Stride+i]), math.Abs(a.Data[j*a.Stride+j]))
			if mirror := a.Data[j*a.Stride+i]; math.Abs(v-mirror) > tolerance*size {
				return check.Inputf("the precomputed matrix has %v in row %d, column %d but %v opposite; a kernel matrix is symmetric", v, i+1, j+1, mirror)
			}
		}
	}
	return nil
}

// validateSamples checks the samples that could make one of our kernels panic.
func validateSamples[T any](k Kernel[T], samples []T) error {
	if len(samples) == 0 {
		return check.Inputf("there are no samples; pass at least one")
	}
	if graphs, ok := any(samples).([]Graph); ok {
		for i, g := range graphs {
			if err := g.validate(); err != nil {
				return check.Inputf("graph %d %w", i+1, err)
			}
		}
	}
	return walk(k, func(k Kernel[T]) error {
		table, ok := any(k).(Precomputed)
		if !ok {
			return nil
		}
		n, _ := table.Matrix.Dims()
		for i, row := range any(samples).([]int) {
			if row < 0 || row >= n {
				return check.Inputf("sample %d is %d; pass row numbers of the precomputed matrix, from 0 to %d", i+1, row, n-1)
			}
		}
		return nil
	})
}

// view is a kernel between fixed samples x and y.
type view struct {
	block func(dst blas64.General, i, j int)
	self  func(i int) float64 // k(xᵢ, xᵢ)
}

// boundSamples is a kernel prepared against fixed samples y.
type boundSamples[T any] struct {
	own     view // x is y
	against func(x []T) view
}

func bindSamples[T any](k Kernel[T], y []T) boundSamples[T] {
	var bound []boundSamples[T]
	for _, part := range parts(k) {
		bound = append(bound, bindSamples(part, y))
	}
	switch k := any(k).(type) {
	case Spectrum, WeisfeilerLehman:
		return bindFeatures(k.(interface{ features(T) features }).features, y)
	case Sum[T]:
		return derive(bound, func(v []view) view { return combinedView(v, add) })
	case Product[T]:
		return derive(bound, func(v []view) view { return combinedView(v, simd.Mul) })
	case Scaled[T]:
		return derive(bound, func(v []view) view { return scaledView(v[0], k.Factor) })
	case Normalized[T]:
		return bindNormalized(bound[0], len(y))
	}
	against := func(x []T) view {
		return view{
			self: func(i int) float64 { return k.Eval(x[i], x[i]) },
			block: func(dst blas64.General, i, j int) {
				for r := range dst.Rows {
					out := dense.Row(dst, r)
					for c := range out {
						out[c] = k.Eval(x[i+r], y[j+c])
					}
				}
			},
		}
	}
	return boundSamples[T]{against(y), against}
}

// derive binds the kernel that join makes of the bound parts.
func derive[T any](bound []boundSamples[T], join func([]view) view) boundSamples[T] {
	gather := func(viewOf func(boundSamples[T]) view) view {
		views := make([]view, len(bound))
		for i, b := range bound {
			views[i] = viewOf(b)
		}
		return join(views)
	}
	return boundSamples[T]{
		own:     gather(func(b boundSamples[T]) view { return b.own }),
		against: func(x []T) view { return gather(func(b boundSamples[T]) view { return b.against(x) }) },
	}
}

func combinedView(views []view, merge func(dst, v []float64)) view {
	return view{
		block: func(dst blas64.General, i, j int) {
			combine(dst, len(views), merge, func(part int, dst blas64.General) { views[part].block(dst, i, j) })
		},
		self: func(i int) float64 {
			value := []float64{views[0].self(i)}
			for _, v := range views[1:] {
				merge(value, []float64{v.self(i)})
			}
			return value[0]
		},
	}
}

func scaledView(v view, factor float64) view {
	return view{
		block: func(dst blas64.General, i, j int) {
			v.block(dst, i, j)
			for r := range dst.Rows {
				floats.Scale(factor, dense.Row(dst, r))
			}
		},
		self: func(i int) float64 { return factor * v.self(i) },
	}
}

func bindNormalized[T any](inner boundSamples[T], n int) boundSamples[T] {
	scalesOf := func(v view, n int) []float64 {
		scales := make([]float64, n)
		for i := range scales {
			scales[i] = inverseNorm(v.self(i))
		}
		return scales
	}
	columnScales := scalesOf(inner.own, n)
	normalize := func(v view, rowScales []float64) view {
		return view{
			block: func(dst blas64.General, i, j int) {
				v.block(dst, i, j)
				for r := range dst.Rows {
					out := dense.Row(dst, r)
					for c := range out {
						out[c] *= rowScales[i+r] * columnScales[j+c]
					}
				}
			},
			self: func(i int) float64 { return v.self(i) * (rowScales[i] * rowScales[i]) },
		}
	}
	return boundSamples[T]{
		own: normalize(inner.own, columnScales),
		against: func(x []T) view {
			v := inner.against(x)
			return normalize(v, scalesOf(v, len(x)))
		},
	}
}

// features is a sparse vector of counts, sorted by key. A key is a 64-bit hash
// of a substring or subtree, so a sample's features depend on no other sample.
type features []feature

type feature struct {
	key   uint64
	count float64
}

// countKeys sorts keys and counts each.
func countKeys(keys []uint64) features {
	slices.Sort(keys)
	var f features
	for i, key := range keys {
		if i == 0 || key != keys[i-1] {
			f = append(f, feature{key: key})
		}
		f[len(f)-1].count++
	}
	return f
}

func (f features) dot(g features) float64 {
	var sum float64
	for len(f) > 0 && len(g) > 0 {
		switch {
		case f[0].key < g[0].key:
			f = f[1:]
		case f[0].key > g[0].key:
			g = g[1:]
		default:
			sum += f[0].count * g[0].count
			f, g = f[1:], g[1:]
		}
	}
	return sum
}

// postings lists, in order, the samples that have one feature.
type postings struct {
	samples []int
	counts  []float64
}

// bindFeatures binds the dot product of sparse features through an inverted
// index, so that a row costs only as much as the features that it shares.
func bindFeatures[T any](extract func(T) features, y []T) boundSamples[T] {
	index := make(map[uint64]*postings)
	own := make([]features, len(y))
	for j, sample := range y {
		own[j] = extract(sample)
		for _, f := range own[j] {
			p := index[f.key]
			if p == nil {
				p = new(postings)
				index[f.key] = p
			}
			p.samples, p.counts = append(p.samples, j), append(p.counts, f.count)
		}
	}
	return boundSamples[T]{
		own: featureView(own, index),
		against: func(x []T) view {
			rows := make([]features, len(x))
			for i, sample := range x {
				rows[i] = extract(sample)
			}
			return featureView(rows, index)
		},
	}
}

func featureView(rows []features, index map[uint64]*postings) view {
	type shared struct {
		*postings
		count float64
	}
	matches, self := make([][]shared, len(rows)), make([]float64, len(rows))
	for i, row := range rows {
		self[i] = row.dot(row)
		for _, f := range row {
			if p := index[f.key]; p != nil {
				matches[i] = append(matches[i], shared{p, f.count})
			}
		}
	}
	return view{
		self: func(i int) float64 { return self[i] },
		block: func(dst blas64.General, i, j int) {
			for r := range dst.Rows {
				out := dense.Row(dst, r)
				clear(out)
				for _, m := range matches[i+r] {
					at, _ := slices.BinarySearch(m.samples, j)
					for ; at < len(m.samples) && m.samples[at] < j+len(out); at++ {
						out[m.samples[at]-j] += m.count * m.counts[at]
					}
				}
			}
		},
	}
}
