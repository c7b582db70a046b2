package backend_pure_test

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"pgregory.net/rapid"

	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/backend_pure"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/base/seed"
	"github.com/kernelnet/kernelnet/internal/testkit"
	"github.com/kernelnet/kernelnet/internal/testkit/property"
)

var transposes = rapid.SampledFrom([]blas.Transpose{blas.NoTrans, blas.Trans})

// integers draws a matrix of small integers, so that products are exact. op of
// it is r×c.
func integers(t *rapid.T, op blas.Transpose, r, c int) blas64.General {
	if op != blas.NoTrans {
		r, c = c, r
	}
	a := dense.New(r, c+rapid.IntRange(0, 9).Draw(t, "padding"))
	rng := seed.Stream(rapid.Uint64().Draw(t, "seed"))
	for i := range a.Data {
		a.Data[i] = float64(rng.IntN(19) - 9)
	}
	return dense.Slice(a, 0, r, 0, c)
}

func TestGemmEqualsGonum(t *testing.T) {
	atEachLevel(t, property.Test(100, func(t *rapid.T) {
		sides := []int{0, 0, 0}
		for i, limit := range rapid.Permutation([]int{20, 80, 3000}).Draw(t, "limits") {
			sides[i] = rapid.IntRange(1, limit).Draw(t, "side")
		}
		m, n, k := sides[0], sides[1], sides[2]
		tA, tB := transposes.Draw(t, "tA"), transposes.Draw(t, "tB")
		a, b, got := integers(t, tA, m, k), integers(t, tB, k, n), integers(t, blas.NoTrans, m, n)
		beta := float64(rapid.IntRange(-1, 2).Draw(t, "beta"))
		want := got
		want.Data = slices.Clone(got.Data)
		blas64.Gemm(tA, tB, 3, a, b, beta, want)
		backend_pure.New().WithThreads(rapid.IntRange(1, 4).Draw(t, "threads")).Gemm(tA, tB, 3, a, b, beta, got)
		if !slices.Equal(got.Data, want.Data) {
			t.Fatal("the products differ")
		}
	}))
}

func TestGramOfSeveralBlocksEqualsGemm(t *testing.T) {
	a := testkit.Normal(1, 300, 280).RawMatrix()
	atEachLevel(t, func(t *testing.T) {
		be := backend_pure.New().WithThreads(1)
		got, want := dense.New(300, 300), dense.New(300, 300)
		be.Gram(blas.NoTrans, 1, a, 0, got)
		be.Gemm(blas.NoTrans, blas.Trans, 1, a, a, 0, want)
		if !floats.EqualApprox(got.Data, want.Data, 1e-13) {
			t.Error("the products differ")
		}
	})
}

// checkEigenSym verifies the decomposition of A, in full and for a quarter of its vectors, and returns its values.
func checkEigenSym(t rapid.TB, a *mat.SymDense) []float64 {
	be, n := backend_pure.New(), a.SymmetricDim()
	vectors, values := mat.DenseCopyOf(a), make([]float64, n)
	top, err := backend.EigenTop(be, vectors.RawMatrix(), values, func([]float64) int { return max(1, n/4) })
	if err != nil {
		t.Fatal(err)
	}
	checkEigenpairs(t, a, dense.Mat(top), values)
	vectors.Copy(a)
	if err := be.EigenSym(vectors.RawMatrix(), values); err != nil {
		t.Fatal(err)
	}
	checkEigenpairs(t, a, vectors, values)
	return values
}

func checkEigenpairs(t rapid.TB, a *mat.SymDense, vectors *mat.Dense, values []float64) {
	norm, tolerance := floats.Norm(values, math.Inf(1)), 0x1p-51*float64(len(values)+20)
	var gram, image mat.Dense
	gram.Mul(vectors, vectors.T())
	image.Mul(vectors, a)
	for i, value := range values[:vectors.RawMatrix().Rows] {
		gram.RawRowView(i)[i]--
		floats.AddScaled(image.RawRowView(i), -value, vectors.RawRowView(i))
	}
	if d := floats.Norm(gram.RawMatrix().Data, math.Inf(1)); !(d <= tolerance) {
		t.Fatalf("V·Vᵀ is off I by %v", d)
	}
	if d := floats.Norm(image.RawMatrix().Data, math.Inf(1)); !(d <= tolerance*norm) {
		t.Fatalf("V·A is off Λ·V by %v", d/norm)
	}
}

// Close values joined by weak links are what strains divide and conquer.
func TestEigenSymOnClusters(t *testing.T) {
	element := rapid.Custom(func(t *rapid.T) float64 {
		fine := rapid.Float64Range(-1, 1).Draw(t, "mantissa") * math.Pow10(-rapid.IntRange(0, 18).Draw(t, "digits"))
		return rapid.SampledFrom([]float64{0, 0, 1, -1}).Draw(t, "cluster") + fine
	})
	atEachLevel(t, property.Test(100, func(t *rapid.T) {
		n, bands := rapid.IntRange(1, 60).Draw(t, "n"), rapid.IntRange(1, 3).Draw(t, "bands")
		elements := rapid.SliceOfN(element, 1, 60).Draw(t, "elements")
		a, next := mat.NewSymDense(n, nil), 0
		for i := range n {
			for j := max(0, i-bands); j <= i; j++ {
				a.SetSym(i, j, elements[next%len(elements)])
				next++
			}
		}
		if mat.Norm(a, 1) < 1e-290 {
			t.Skip("subnormal values have too few digits to compare")
		}
		checkEigenSym(t, a)
	}))
}

func TestEigenSymEqualsGonum(t *testing.T) {
	var a mat.SymDense
	a.SymOuterK(1, testkit.Normal(1, 270, 200))
	got := checkEigenSym(t, &a)
	slices.Reverse(got)
	var want mat.EigenSym
	if !want.Factorize(&a, false) || !floats.EqualApprox(got, want.Values(nil), 1e-11) {
		t.Error("the values differ from gonum's")
	}
}

// A centring matrix has the value 0 once and 1 otherwise. Rounding links the ties by an ulp or so.
func TestEigenTopConvergesOnTies(t *testing.T) {
	atEachLevel(t, func(t *testing.T) {
		for n := 25; n < 70; n++ {
			for _, a := range []float64{0.3, 0.7, 1, 1.9} {
				matrix, values := dense.New(n, n), make([]float64, n)
				floats.AddConst(-a/float64(n), matrix.Data)
				for i := range n {
					dense.Row(matrix, i)[i] += a
				}
				_, err := backend.EigenTop(backend_pure.New(), matrix, values, func([]float64) int { return 0 })
				if want := append(slices.Repeat([]float64{a}, n-1), 0); err != nil || !floats.EqualApprox(values, want, 1e-13) {
					t.Fatalf("%v times the centring matrix of order %d has the values %v (%v)", a, n, values, err)
				}
			}
		}
	})
}
