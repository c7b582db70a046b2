package kernelmat

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"
	"pgregory.net/rapid"

	"github.com/kernelnet/kernelnet/fault"
	"github.com/kernelnet/kernelnet/internal/base/seed"
	"github.com/kernelnet/kernelnet/internal/testkit"
	"github.com/kernelnet/kernelnet/internal/testkit/property"
)

func gramOf[T any](t *testing.T, k Kernel[T], x, y []T) *mat.Dense {
	return must(must(NewSourceOf(k, x, y, nil)).Dense(t.Context(), 0))
}

type peerMatrices struct {
	K          [][]float64
	Normalized [][]float64 `json:"K_normalised"`
}

func wantPeer[T any](t *testing.T, name string, k Kernel[T], x []T, want peerMatrices) {
	t.Helper()
	wantClose(t, name, gramOf(t, k, x, nil), testkit.Matrix(want.K), 1e-12)
	wantClose(t, name, gramOf[T](t, Normalized[T]{k}, x, x), testkit.Matrix(want.Normalized), 1e-12)
}

func TestStringKernelsMatchKernlab(t *testing.T) {
	var reference struct {
		Cases []struct {
			Name   string
			Kernel struct {
				Name   string
				Length int
				Lambda float64
			}
			Inputs  struct{ Strings []string }
			Outputs peerMatrices
		}
	}
	testkit.ReadJSON(t, "testdata/string.json", &reference)
	for _, c := range reference.Cases {
		var k Kernel[string] = Spectrum{c.Kernel.Length}
		switch c.Kernel.Name {
		case "subsequence":
			k = Subsequence{c.Kernel.Length, c.Kernel.Lambda}
		case "spectrum_newline_appended":
			for i := range c.Inputs.Strings {
				c.Inputs.Strings[i] += "\n"
			}
		}
		wantPeer(t, c.Name, k, c.Inputs.Strings, c.Outputs)
	}
}

func TestShortStringsHaveNoFeatures(t *testing.T) {
	want := mat.NewDiagDense(3, []float64{0, 0, 1})
	for _, expr := range []string{"normalized(spectrum)", "normalized(subsequence)"} {
		wantClose(t, expr, gramOf(t, must(ParseOf[string](expr)), []string{"", "go", "héé"}, nil), want, 1e-15)
	}
	if got := (Spectrum{1}).Eval("\xff", "\xfe"); got != 0 {
		t.Errorf("two different stray bytes have the value %v", got)
	}
}

func TestStringBlocksAgreeWithEval(t *testing.T) {
	texts := make([]string, 2*sampleTile)
	for i := range texts {
		texts[i] = rapid.StringOfN(rapid.RuneFrom([]rune("abé")), 0, 12, -1).Example(i)
	}
	k := must(ParseOf[string]("2*normalized(spectrum + 0.5*spectrum(length=1))*subsequence(length=2) + 1"))
	wantClose(t, "symmetric", gramOf(t, k, texts, nil), pairwiseMatrix(k, texts, texts), 1e-12)
	wantClose(t, "cross", gramOf(t, k, texts[:9], texts[5:]), pairwiseMatrix(k, texts[:9], texts[5:]), 1e-12)
}

func TestWeisfeilerLehmanMatchesGraKeL(t *testing.T) {
	var reference struct {
		Cases []struct {
			Name   string
			Params struct{ H int }
			Inputs struct {
				Graphs []struct {
					Labels []int `json:"node_labels"`
					Edges  [][2]int
				}
			}
			Outputs peerMatrices
		}
	}
	testkit.ReadJSON(t, testkit.External(t, "reference/wl.json"), &reference)
	for _, c := range reference.Cases {
		var graphs []Graph
		for _, g := range c.Inputs.Graphs {
			graphs = append(graphs, Graph(g))
		}
		wantPeer(t, c.Name, WeisfeilerLehman{c.Params.H}, graphs, c.Outputs)
	}
}

func TestWeisfeilerLehmanCountsSubtrees(t *testing.T) {
	path := Graph{[]int{0, 0, 0}, [][2]int{{0, 1}, {1, 2}, {2, 1}}}
	triangle := Graph{[]int{0, 0, 0}, [][2]int{{0, 1}, {1, 2}, {2, 0}}}
	star := Graph{[]int{0, 0, 0, 1}, [][2]int{{0, 1}, {0, 2}, {0, 3}}}
	// Round 0 gives 9 everywhere. Round 1 matches equal degrees, and round 2
	// tells the middle of the path from a corner of the triangle.
	want := mat.NewDense(2, 2, []float64{9 + 5 + 5, 9 + 3, 9 + 3, 9 + 9 + 9})
	k := WeisfeilerLehman{2}
	wantClose(t, "two graphs", gramOf(t, k, []Graph{path, triangle}, nil), want, 0)
	wantClose(t, "three graphs", gramOf(t, k, []Graph{star, path, triangle}, nil).Slice(1, 3, 1, 3), want, 0)

	_, err := NewSourceOf(k, []Graph{path, {[]int{0}, [][2]int{{0, 1}}}}, nil, nil)
	wantError(t, err, fault.ErrInput, "graph 2 has the edge [0 1]")
}

func TestWeisfeilerLehmanIgnoresNumbering(t *testing.T) {
	property.Check(t, 100, func(t *rapid.T) {
		labels := rapid.SliceOfN(rapid.IntRange(-1, 1), 1, 12).Draw(t, "labels")
		rng := seed.Stream(rapid.Uint64().Draw(t, "seed"))
		g, renumbered, order := Graph{Labels: labels}, Graph{Labels: slices.Clone(labels)}, rng.Perm(len(labels))
		for node, label := range labels {
			other := rng.IntN(len(labels))
			renumbered.Labels[order[node]] = label
			g.Edges = append(g.Edges, [2]int{node, other})
			renumbered.Edges = append(renumbered.Edges, [2]int{order[other], order[node]})
		}
		if got := (Normalized[Graph]{WeisfeilerLehman{3}}).Eval(g, renumbered); math.Abs(got-1) > 1e-14 {
			t.Errorf("a graph and its renumbering have the cosine %v", got)
		}
	})
}

func TestPrecomputed(t *testing.T) {
	k := Precomputed{mat.NewDense(3, 3, []float64{4, 1, 2, 1, 5, 3, 2, 3, 6})}
	wantClose(t, "look-up", gramOf(t, k, []int{2}, []int{1, 0}), mat.NewDense(1, 2, []float64{3, 2}), 0)
	_, err := NewSourceOf(k, []int{0, 3}, nil, nil)
	wantError(t, err, fault.ErrInput, "sample 2 is 3")
	wantError(t, Validate(Precomputed{testkit.Normal(1, 2, 2)}), fault.ErrInput, "symmetric")
	wantError(t, Validate(Precomputed{}), fault.ErrInput, "nil")
}
