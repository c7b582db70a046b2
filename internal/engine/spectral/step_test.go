package spectral

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/kernelnet/kernelnet/backend/auto"
	"github.com/kernelnet/kernelnet/internal/base/blocks"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/seed"
	"github.com/kernelnet/kernelnet/internal/testkit"
)

// problem is rows of three unequal classes, sorted by class.
type problem struct {
	r, yc   *mat.Dense
	class   []int
	classes *Classes
}

func newProblem(n, cols int) problem {
	p := problem{r: testkit.Normal(1, n, cols), yc: mat.NewDense(n, 3, nil)}
	class := make([]int, n)
	for i := range class {
		class[i] = 3 * i * i / (n * n)
		p.r.Set(i, class[i], p.r.At(i, class[i])+2)
		p.yc.Set(i, class[i], 1)
	}
	p.yc = centred(p.yc)
	p.class = class
	_, p.classes = SortClasses(class, 3)
	return p
}

func centred(a *mat.Dense) *mat.Dense {
	var c mat.Dense
	means := dense.ColumnMeans(a.RawMatrix())
	c.Apply(func(_, j int, v float64) float64 { return v - means[j] }, a)
	return &c
}

func product(factors ...mat.Matrix) *mat.Dense {
	var p mat.Dense
	p.Product(factors...)
	return &p
}

// textbook forms every n×n matrix, for Γ = A·Aᵀ and the projected rows p.
func textbook(r, p, a *mat.Dense, sigma float64) (q *mat.Dense, degree []float64) {
	psi := product(a, a.T())
	psi.Apply(func(i, j int, gamma float64) float64 {
		d := floats.Distance(p.RawRowView(i), p.RawRowView(j), 2) / sigma
		return gamma * math.Exp(-d*d/2)
	}, psi)
	for i := range r.RawMatrix().Rows {
		degree = append(degree, floats.Sum(psi.RawRowView(i)))
		psi.Set(i, i, psi.At(i, i)-degree[i])
	}
	return product(r.T(), psi, r), degree
}

func relativeError(got, want []float64) float64 {
	return floats.Distance(got, want, 2) / floats.Norm(want, 2)
}

func (p problem) step(t testing.TB, w blas64.General, sigma float64, route Route, threads int) step {
	t.Helper()
	s := stepper{be: auto.Default().WithThreads(threads), rows: blocks.Held(p.r.RawMatrix()), classes: p.classes, sigma: sigma, route: route}
	at, err := s.at(t.Context(), w)
	if err != nil {
		t.Fatal(err)
	}
	return at
}

func TestExactMatchesTheTextbook(t *testing.T) {
	for _, n := range []int{2, tileRows, tileCols + tileRows + 1} {
		r, p, a := testkit.Normal(1, n, 5), testkit.Normal(2, n, 3), testkit.Normal(3, n, 4)
		wantQ, wantDegree := textbook(r, p, a, 1)
		gamma := product(a, a.T()).RawMatrix()
		q, degree, err := exact(t.Context(), auto.Default().WithThreads(3), r.RawMatrix(), p.RawMatrix(), func(tile blas64.General, i, j int, _ *[]float64) {
			floats.Mul(tile.Data, dense.Clone(dense.Slice(gamma, i, i+tile.Rows, j, j+tile.Cols)).Data)
		})
		if err != nil {
			t.Fatal(err)
		}
		if e := max(relativeError(q.Data, wantQ.RawMatrix().Data), relativeError(degree, wantDegree)); !(e < 1e-11) {
			t.Errorf("%d rows: the error is %g", n, e)
		}
	}
}

func TestRoutesMatchTheTextbook(t *testing.T) {
	p, w := newProblem(700, 6), testkit.Normal(2, 2, 6)
	const sigma = 4
	wantQ, wantDegree := textbook(p.r, product(p.r, w.T()), p.yc, sigma)
	for route, tolerance := range map[Route]float64{Exact: 1e-11, LowRank: 1e-3, Cheapest: 1e-3} {
		for _, threads := range []int{1, 3} {
			at := p.step(t, w.RawMatrix(), sigma, route, threads)
			if e := max(relativeError(at.q.Data, wantQ.RawMatrix().Data), relativeError(at.degree, wantDegree)); !(e < tolerance) {
				t.Errorf("route %d on %d threads: the error is %g", route, threads, e)
			}
			if approximate := at.residual > 0; approximate != (route != Exact) {
				t.Errorf("route %d has the residual %g", route, at.residual)
			}
		}
	}
	if at := p.step(t, w.RawMatrix(), 0.05, Cheapest, 1); at.residual != 0 {
		t.Errorf("a kernel of high rank was approximated, to %g", at.residual)
	}
}

// Past singlePivots the landmarks come in batches, and classes of this size are summed at once.
func TestManyLandmarksMatchTheExactStep(t *testing.T) {
	p, w := newProblem(900, 60), testkit.Normal(2, 2, 60).RawMatrix()
	const sigma = 3
	want, got := p.step(t, w, sigma, Exact, 1), p.step(t, w, sigma, LowRank, 3)
	if e := max(relativeError(got.q.Data, want.q.Data), relativeError(got.degree, want.degree)); !(e < 1e-3) {
		t.Errorf("the error is %g", e)
	}
	projected := product(p.r, dense.Mat(w).T())
	projected.Scale(1.0/sigma, projected)
	k := chooseLandmarks(t.Context(), auto.Default(), projected.RawMatrix(), maxLandmarks, false, seed.Stream(1))
	if k.l.Rows < singlePivots+2*proposedRows || k.residual > kernelTolerance {
		t.Errorf("%d landmarks leave %g", k.l.Rows, k.residual)
	}
}

func TestGradientIsTwoQWOverSigmaSquared(t *testing.T) {
	p, w := newProblem(60, 4), testkit.Normal(2, 2, 4)
	const sigma, h = 2.5, 1e-5
	want := product(w, dense.Mat(p.step(t, w.RawMatrix(), sigma, Exact, 1).q))
	want.Scale(2/(sigma*sigma), want)
	elements := w.RawMatrix().Data
	got := make([]float64, len(elements))
	for i, v := range elements {
		for _, shift := range []float64{h, -h} {
			elements[i] = v + shift
			_, degree := textbook(p.r, product(p.r, w.T()), p.yc, sigma)
			got[i] += floats.Sum(degree) / (2 * shift)
		}
		elements[i] = v
	}
	if e := relativeError(got, want.RawMatrix().Data); !(e < 1e-7) {
		t.Errorf("finite differences differ by %g", e)
	}
}

func TestTheorem2(t *testing.T) {
	p, w := newProblem(50, 4), testkit.Normal(2, 2, 4)
	const sigma = 2.5
	projected, gamma := product(p.r, w.T()), product(p.yc, p.yc.T())
	penalties, err := Penalties(t.Context(), auto.Default(), projected.RawMatrix(), p.class, 3, sigma)
	if err != nil {
		t.Fatal(err)
	}
	var right float64
	for i, penalty := range penalties {
		a := projected.RawRowView(i)
		for j := range penalties {
			b := projected.RawRowView(j)
			d := floats.Distance(a, b, 2) / sigma
			right += gamma.At(i, j) * math.Exp(-d*d/2) * floats.Dot(a, b) / (sigma * sigma)
		}
		right -= penalty * floats.Dot(a, a)
	}
	left := mat.Trace(product(w, dense.Mat(p.step(t, w.RawMatrix(), sigma, Exact, 1).q), w.T())) / (sigma * sigma)
	if !(math.Abs(left-right) < 1e-10*math.Abs(left)) {
		t.Errorf("tr(WᵀQW)/σ² is %v, but the penalised sum is %v", left, right)
	}
}

func TestMoments(t *testing.T) {
	for _, shape := range [][2]int{{600, 7}, {20, 45}, {90, 70}, {70, 90}} {
		p := newProblem(shape[0], shape[1])
		m, err := Measure(t.Context(), auto.Default().WithThreads(2), blocks.Held(p.r.RawMatrix()), p.classes)
		if err != nil {
			t.Fatal(err)
		}
		f := centred(p.r)
		want := math.Pow(product(f.T(), p.yc).Norm(2), 2) / product(f.T(), f).Norm(2) / product(p.yc.T(), p.yc).Norm(2)
		if got := m.Alignment(); !(math.Abs(got-want) < 1e-12) {
			t.Errorf("%v: H* is %v, want %v", shape, got, want)
		}
		sums := map[bool]float64{}
		for i := range shape[0] {
			for j := range shape[0] {
				sums[p.classes.Of(i) == p.classes.Of(j)] += floats.Dot(p.r.RawRowView(i), p.r.RawRowView(j))
			}
		}
		if got, want := m.CosineRatio(), sums[false]/sums[true]; !(math.Abs(got-want) < 1e-10) {
			t.Errorf("%v: C is %v, want %v", shape, got, want)
		}
		for _, anyBasis := range []bool{false, true} {
			checkSpan(t, p, anyBasis)
		}
	}
}

func checkSpan(t *testing.T, p problem, anyBasis bool) {
	be, f := auto.Default(), centred(p.r)
	n, cols := f.Dims()
	m, err := Measure(t.Context(), be, blocks.Held(p.r.RawMatrix()), p.classes)
	if err != nil {
		t.Fatal(err)
	}
	s, err := m.principal(t.Context(), be, ExactRank, func([]float64) bool { return anyBasis })
	if err != nil {
		t.Fatal(err)
	}
	var svd mat.SVD
	svd.Factorize(f, mat.SVDNone)
	if want := svd.Values(nil)[:min(n-1, cols)]; !floats.EqualApprox(s.singular, want, 1e-9) {
		t.Errorf("%d×%d: the singular values are %v, want %v", n, cols, s.singular, want)
	}
	rows, err := s.rows.Collect(t.Context(), 1)
	if err != nil {
		t.Fatal(err)
	}
	b := dense.Mat(s.directions(be, dense.Identity(rows.Cols)))
	coordinates := product(f, b.T())
	if !mat.EqualApprox(product(coordinates, b), f, 1e-9) {
		t.Errorf("%d×%d: the basis does not restore the rows", n, cols)
	}
	if !mat.EqualApprox(centred(dense.Mat(rows)), coordinates, 1e-9) ||
		!mat.EqualApprox(dense.Mat(s.contrasts), product(p.yc.T(), coordinates), 1e-9) {
		t.Errorf("%d×%d: the rows or their contrasts are not in that basis", n, cols)
	}
	for j := 0; j < rows.Cols && !anyBasis; j++ {
		if got := mat.Norm(coordinates.ColView(j), 2); !(math.Abs(got-s.singular[j]) < 1e-9) {
			t.Errorf("%d×%d: direction %d is not principal", n, cols, j)
		}
	}
}

func BenchmarkExactStep(b *testing.B) {
	p, w := newProblem(5000, 32), testkit.Normal(2, 8, 32).RawMatrix()
	for b.Loop() {
		p.step(b, w, 4, Exact, 0)
	}
}
