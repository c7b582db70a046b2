package kernelmat

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/kernelnet/kernelnet/internal/base/check"
)

// Format returns the saved form of k: an expression from which [ParseOf] makes
// a kernel with exactly the same values. It is the text of k's String method.
// A [Precomputed] kernel, or one from outside this package, is an error.
func Format[T any](k Kernel[T]) (string, error) {
	if k == nil {
		return "", Validate(k)
	}
	err := walk(k, func(k Kernel[T]) error {
		if _, table := any(k).(Precomputed); table || foreign(k) {
			return check.Optionf("a kernel of type %T cannot be saved; build the kernel from those that kernelmat.Parse knows, or refit when the program starts", k)
		}
		return nil
	})
	if err != nil {
		return "", err
	}
	return fmt.Sprint(k), nil
}

func withSigma(name string, sigma float64, others ...string) string {
	if sigma != 0 {
		others = append([]string{fmt.Sprint("sigma=", sigma)}, others...)
	}
	if len(others) == 0 {
		return name
	}
	return name + "(" + strings.Join(others, ", ") + ")"
}

func (k Gaussian) String() string  { return withSigma("gaussian", k.Sigma) }
func (k Laplacian) String() string { return withSigma("laplacian", k.Sigma) }
func (k Matern12) String() string  { return withSigma("matern12", k.Sigma) }
func (k Matern32) String() string  { return withSigma("matern32", k.Sigma) }
func (k Matern52) String() string  { return withSigma("matern52", k.Sigma) }
func (Delta) String() string       { return "delta" }
func (Linear) String() string      { return "linear" }
func (Precomputed) String() string { return "precomputed" }

func (k RationalQuadratic) String() string {
	return withSigma("rq", k.Sigma, fmt.Sprint("alpha=", k.Alpha))
}

func (k Periodic) String() string {
	return withSigma("periodic", k.Sigma, fmt.Sprint("period=", k.Period))
}

func (k Polynomial) String() string {
	return fmt.Sprintf("polynomial(degree=%d, gamma=%v, coef0=%v)", k.Degree, cmp.Or(k.Gamma, 1), k.Coef0)
}

func (k Sigmoid) String() string {
	return fmt.Sprintf("sigmoid(gamma=%v, coef0=%v)", cmp.Or(k.Gamma, 1), k.Coef0)
}

func (k Spectrum) String() string { return fmt.Sprintf("spectrum(length=%d)", k.Length) }

func (k Subsequence) String() string {
	return fmt.Sprintf("subsequence(length=%d, decay=%v)", k.Length, k.Decay)
}

func (k WeisfeilerLehman) String() string { return fmt.Sprintf("wl(rounds=%d)", k.Rounds) }
func (k Constant[T]) String() string      { return fmt.Sprintf("constant(value=%v)", k.Value) }
func (k Normalized[T]) String() string    { return fmt.Sprintf("normalized(%v)", k.Kernel) }

func (k ARD) String() string {
	if len(k.Scales) == 0 {
		return fmt.Sprintf("ard(%v)", k.Kernel)
	}
	return fmt.Sprintf("ard(%v, scales=%s)", k.Kernel, strings.ReplaceAll(fmt.Sprint(k.Scales), " ", ", "))
}

func (k Sum[T]) String() string     { return joined(k, " + ", sumLevel) }
func (k Product[T]) String() string { return joined(k, "*", productLevel) }

func (k Scaled[T]) String() string {
	return fmt.Sprintf("%v*%s", k.Factor, joined([]Kernel[T]{k.Kernel}, "", scaledLevel))
}

// How tightly each combination binds.
const (
	sumLevel = iota
	scaledLevel
	productLevel
	atomLevel
)

// joined brackets each operand that binds no tighter than the operator. That
// keeps the order of the arithmetic, and with it the last bit of every value.
func joined[T any](operands []Kernel[T], operator string, level int) string {
	texts := make([]string, len(operands))
	for i, k := range operands {
		inner := atomLevel
		switch k.(type) {
		case Sum[T]:
			inner = sumLevel
		case Scaled[T]:
			inner = scaledLevel
		case Product[T]:
			inner = productLevel
		}
		if texts[i] = fmt.Sprint(k); inner <= level {
			texts[i] = "(" + texts[i] + ")"
		}
	}
	return strings.Join(texts, operator)
}
