package kernelmat

import (
	"fmt"
	"math"
	"testing"

	"gonum.org/v1/gonum/mat"
	"pgregory.net/rapid"

	"github.com/kernelnet/kernelnet/backend/auto"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/testkit"
	"github.com/kernelnet/kernelnet/internal/testkit/property"
)

// combined draws sums, products, scalings and normalisations of the given
// kernels, which each take one positive number.
func combined(t *rapid.T, kernels []string, depth int) string {
	forms := []string{"(%s + %s)", "(%s*%s)", "(0.3*%s + normalized(%s))"}
	if depth == 0 || rapid.Bool().Draw(t, "plain") {
		return fmt.Sprintf(rapid.SampledFrom(kernels).Draw(t, "kernel"), rapid.IntRange(1, 4).Draw(t, "parameter"))
	}
	return fmt.Sprintf(rapid.SampledFrom(forms).Draw(t, "form"), combined(t, kernels, depth-1), combined(t, kernels, depth-1))
}

// checkKernel holds k to its definition on x, and to Mercer's condition by gonum's eigenvalues.
func checkKernel[T any](t *rapid.T, k Kernel[T], x []T) {
	n, want := len(x), pairwiseMatrix(k, x, x)
	tolerance := 1e-10 * max(1, mat.Max(want))
	be := auto.Default().WithThreads(rapid.IntRange(1, 7).Draw(t, "threads"))
	gram := must(must(NewSourceOf(k, x, nil, be)).Dense(t.Context(), 0))
	if !mat.Equal(gram, gram.T()) || !mat.EqualApprox(want, want.T(), tolerance) {
		t.Fatalf("%v is not symmetric", k)
	}
	if !mat.EqualApprox(gram, want, tolerance) {
		t.Fatalf("the Gram matrix of %v differs from its pairwise values", k)
	}

	i, j := rapid.IntRange(0, n-1).Draw(t, "top"), rapid.IntRange(0, n-1).Draw(t, "left")
	block := dense.New(rapid.IntRange(1, n-i).Draw(t, "height"), rapid.IntRange(1, n-j).Draw(t, "width"))
	must(NewSourceOf(k, x, x, be)).Block(block, i, j)
	if !mat.EqualApprox(dense.Mat(block), want.Slice(i, i+block.Rows, j, j+block.Cols), tolerance) {
		t.Fatalf("a block of %v differs from its pairwise values", k)
	}

	var eigen mat.EigenSym
	if !eigen.Factorize(mat.NewSymDense(n, gram.RawMatrix().Data), false) {
		t.Fatalf("%v has no eigenvalues", k)
	}
	if least := eigen.Values(nil)[0]; math.IsNaN(least) || least < -tolerance {
		t.Fatalf("%v has the eigenvalue %v", k, least)
	}
}

func TestPropertiesOfKernelsOnRows(t *testing.T) {
	kernels := []string{
		"gaussian(sigma=%d)", "laplacian(sigma=%d)", "matern12(sigma=%d)", "matern32(sigma=%d)", "matern52(sigma=%d)",
		"rq(sigma=%d, alpha=0.7)", "periodic(period=%d, sigma=1)", "%d*delta", "%d*linear", "polynomial(degree=%d, gamma=0.2)",
	}
	property.Check(t, 200, func(t *rapid.T) {
		n := rapid.IntRange(1, 60).Draw(t, "rows")
		x := testkit.Normal(rapid.Uint64().Draw(t, "seed"), n, rapid.IntRange(1, 20).Draw(t, "columns"))
		x.SetRow(n-1, x.RawRowView(rapid.IntRange(0, n-1).Draw(t, "repeated row")))
		checkKernel(t, must(Parse(combined(t, kernels, 2))), rowsOf(x))
	})
}

func TestPropertiesOfKernelsOnStrings(t *testing.T) {
	texts := rapid.SliceOfN(rapid.StringOfN(rapid.RuneFrom([]rune("abé")), 0, 12, -1), 1, 20)
	property.Check(t, 60, func(t *rapid.T) {
		k := must(ParseOf[string](combined(t, []string{"spectrum(length=%d)", "subsequence(length=%d)"}, 1)))
		checkKernel(t, k, texts.Draw(t, "texts"))
	})
}

func TestPropertiesOfKernelsOnGraphs(t *testing.T) {
	graph := rapid.Custom(func(t *rapid.T) Graph {
		g := Graph{Labels: rapid.SliceOfN(rapid.IntRange(0, 2), 1, 7).Draw(t, "labels")}
		for node := range g.Labels {
			g.Edges = append(g.Edges, [2]int{node, rapid.IntRange(0, len(g.Labels)-1).Draw(t, "neighbour")})
		}
		return g
	})
	property.Check(t, 40, func(t *rapid.T) {
		checkKernel(t, must(ParseOf[Graph](combined(t, []string{"wl(rounds=%d)"}, 1))), rapid.SliceOfN(graph, 1, 12).Draw(t, "graphs"))
	})
}
