package kernelmat_test

import (
	"encoding"
	"fmt"
	"math"
	"reflect"
	"strings"
	"testing"

	"github.com/kernelnet/kernelnet/gp"
	"github.com/kernelnet/kernelnet/internal/engine/traits"
	"github.com/kernelnet/kernelnet/internal/testkit"
	"github.com/kernelnet/kernelnet/kernelmat"
	"github.com/kernelnet/kernelnet/rff"
	"github.com/kernelnet/kernelnet/svm"
)

// pointerTo returns k with a pointer in the place of every kernel in it.
func pointerTo[T any](k kernelmat.Kernel[T]) kernelmat.Kernel[T] {
	t := traits.Of(k)
	traits.MapParts(t, pointerTo[T])
	return t.Self.(kernelmat.Kernel[T])
}

// same calls f on a kernel and on its pointers, and compares all that it returns.
func same[T any](t *testing.T, what string, k kernelmat.Kernel[T], f func(kernelmat.Kernel[T]) (any, error)) {
	t.Helper()
	pointer := pointerTo(k)
	want, wantErr := f(k)
	got, err := f(pointer)
	if !reflect.DeepEqual(got, want) || (err == nil) != (wantErr == nil) {
		t.Errorf("%s of %v: a pointer gives %v, %v, and the value %v, %v", what, k, got, err, want, wantErr)
	}
	if fmt.Sprint(pointer) != fmt.Sprint(k) {
		t.Errorf("%s changed %v to %v", what, k, pointer)
	}
}

func saved[M encoding.BinaryMarshaler](m M, err error) (any, error) {
	if err != nil {
		return nil, err
	}
	return m.MarshalBinary()
}

func TestPointersBehaveAsValues(t *testing.T) {
	x := testkit.Normal(1, 24, 2)
	y, labels := make([]float64, 24), make([]int, 24)
	for i := range y {
		y[i], labels[i] = math.Sin(2*x.At(i, 0)), i%2
	}
	var onRows []string
	for _, name := range kernelmat.LeafNames() {
		name = strings.Replace(name, "periodic", "periodic(period=2)", 1)
		if _, err := kernelmat.Parse(name); err == nil {
			onRows = append(onRows, name, fmt.Sprintf("2*ard(%s)*%[1]s + normalized(%[1]s) + 1", name))
		}
	}
	type vector = kernelmat.Vector
	for _, expr := range onRows {
		k, _ := kernelmat.Parse(expr)
		same(t, "a process", k, func(k vector) (any, error) {
			return saved(gp.Fit(t.Context(), x, y, &gp.Options{Kernel: k, Starts: 1, MaxIterations: 3}))
		})
		same(t, "ridge", k, func(k vector) (any, error) {
			return saved(gp.FitRidge(t.Context(), x, y, &gp.RidgeOptions{Kernel: k}))
		})
		same(t, "an SVM", k, func(k vector) (any, error) {
			return saved(svm.Fit(t.Context(), x, labels, &svm.Options{Kernel: k, C: 1}))
		})
		same(t, "its units", k, func(k vector) (any, error) { return traits.NeedsOwnUnits(k), nil })
		k, _ = kernelmat.ChooseBandwidth(k, x, 0, nil)
		same(t, "the matrix", k, func(k vector) (any, error) { return kernelmat.Gram(t.Context(), k, x, nil) })
		same(t, "features", k, func(k vector) (any, error) { return saved(rff.New(k, 2, &rff.Options{Features: 4})) })
	}
	words, _ := kernelmat.ParseOf[string]("2*normalized(spectrum(length=1)) + subsequence(length=1)")
	same(t, "a process", words, func(k kernelmat.Kernel[string]) (any, error) {
		return saved(gp.FitOf(t.Context(), k, []string{"ab", "abb", "b", "ca"}, y[:4], nil))
	})
	graphs := []kernelmat.Graph{{Labels: []int{1}}, {Labels: []int{1, 2}, Edges: [][2]int{{0, 1}}}}
	same(t, "an SVM", kernelmat.WeisfeilerLehman{Rounds: 1}, func(k kernelmat.Kernel[kernelmat.Graph]) (any, error) {
		return saved(svm.FitOf(t.Context(), k, graphs, labels[:2], nil))
	})
	if kernelmat.Validate[[]float64]((*kernelmat.Gaussian)(nil)) == nil {
		t.Error("a nil pointer passes validation")
	}
	if _, err := kernelmat.NewSourceOf(&kernelmat.Precomputed{Matrix: x.Slice(0, 1, 0, 1)}, []int{1}, nil,
		nil); err == nil {
		t.Error("a pointer to a precomputed kernel takes a sample out of range")
	}
}

type doubled struct{ kernelmat.Gaussian }

func (k doubled) Eval(a, b []float64) float64 { return 2 * k.Gaussian.Eval(a, b) }

func TestEmbeddingAKernelKeepsOnesOwnEval(t *testing.T) {
	k := doubled{kernelmat.Gaussian{Sigma: 1}}
	if gram, err := kernelmat.Gram(t.Context(), k, testkit.Normal(1, 3, 2), nil); err != nil || gram.At(1, 1) != 2 {
		t.Errorf("got %v, %v", gram, err)
	}
	if _, err := kernelmat.Format(k); err == nil {
		t.Error("it was saved as a Gaussian")
	}
}
