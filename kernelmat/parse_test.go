package kernelmat

import (
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/kernelnet/kernelnet/fault"
)

func TestParseErrorsPointAtThePlace(t *testing.T) {
	for _, c := range []struct {
		expr   string
		column int
		text   string
	}{
		{"", 1, "expected a kernel"},
		{"linear + gausian", 10, `no kernel "gausian"`},
		{"gaussian(sigma=2", 17, "a comma or )"},
		{"gaussian(2)", 10, "takes sigma, gamma"},
		{"gaussian(width=2)", 10, `no setting "width"`},
		{"gaussian(sigma=0)", 10, "positive"},
		{"gaussian(sigma=1, gamma=1)", 19, "one of them"},
		{"gaussian(sigma=1, sigma=1)", 19, "twice"},
		{"gaussian(sigma=1e999)", 16, "too large"},
		{"gaussian(sigma=[1, -1])", 10, "positive"},
		{"linear linear", 8, "+, * or the end"},
		{"linear + -2*delta", 10, "positive"},
		{"periodic", 1, "needs a period"},
		{"polynomial(degree=2.5)", 12, "whole number"},
		{"polynomial(degree=0)", 1, "from 1 to 100"},
		{"linear*spectrum", 8, "compares strings"},
		{"ard", 1, "one kernel"},
		{strings.Repeat("(", 1000), maxDepth + 1, "nested"},
	} {
		_, err := Parse(c.expr)
		wantError(t, err, fault.ErrOption, fmt.Sprintf("column %d: ", c.column))
		wantError(t, err, fault.ErrOption, c.text)
	}
	_, err := Parse("linear + ?")
	wantError(t, err, fault.ErrOption, "\n  linear + ?\n           ^")
}

func TestParseAnyFindsTheSampleType(t *testing.T) {
	for expr, want := range map[string]any{
		"rbf(gamma=0.125)":    Gaussian{2},
		"1 + spectrum":        Sum[string]{Constant[string]{1}, Spectrum{3}},
		"2*normalized(wl( ))": Scaled[Graph]{2, Normalized[Graph]{WeisfeilerLehman{3}}},
	} {
		if got := must(ParseAny(expr)); !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %#v, want %#v", expr, got, want)
		}
	}
}

func TestForeignKernelsCannotBeSaved(t *testing.T) {
	type embedding struct{ Gaussian }
	for _, k := range []Vector{kernelFunc[[]float64](Linear{}.Eval), embedding{Gaussian{1}}} {
		_, err := Format(Sum[[]float64]{Linear{}, k})
		wantError(t, err, fault.ErrOption, "cannot be saved")
	}
}

// FuzzParse checks that any text is an option error, or a usable kernel whose
// saved form gives it back.
func FuzzParse(f *testing.F) {
	for _, expr := range append(mercerFamily, "gaussian(gamma=0.3)", "(2*linear)*(3*(4*delta))*(rq*linear) + (1 + 1e+06)", "ard(ard(matern12))",
		"sigmoid(coef0=-1e-7)*2", "normalized(subsequence(decay=0.1))*spectrum", "wl(rounds=0)", "gaussian(sigma=[1,") {
		f.Add(expr)
	}
	f.Fuzz(func(t *testing.T, expr string) {
		k, err := ParseAny(expr)
		if err != nil {
			if !errors.Is(err, fault.ErrOption) {
				t.Fatalf("%q: %v", expr, err)
			}
			return
		}
		if again, err := ParseAny(fmt.Sprint(k)); err != nil || !reflect.DeepEqual(again, k) {
			t.Fatalf("%q is saved as %q, which loads as %v, %v", expr, k, again, err)
		}
		if vector, ok := k.(Vector); ok && !NeedsBandwidth(vector) && Validate(vector) != nil {
			t.Fatalf("%q parses, but %v", expr, Validate(vector))
		}
	})
}
