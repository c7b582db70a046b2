//go:build (linux || darwin) && !noasm && gc

package simd

import (
	"os"
	"runtime/debug"
	"strings"
	"testing"
)

func TestNEONIsTheDefault(t *testing.T) {
	if got, _ := choose("", supported()); got != NEON {
		t.Errorf("the default level is %v", got)
	}
	if os.Getenv("KNET_SIMD") == "" && Current() != NEON {
		t.Errorf("the level in use is %v", Current())
	}
}

// A function that fell through to plain Go would still give right answers. So
// each is handed memory that faults, and the stack shows what touched it.
func TestFunctionsReachNEON(t *testing.T) {
	_, x := fenced[float64](t)
	_, y := fenced[float32](t)
	block := Block[float64]{Level: NEON, M: 1, N: 1, K: 1, A: x, B: x, C: x}
	for kernel, call := range map[string]func(){
		"exp":         func() { Exp(x) },
		"matern32":    func() { Matern32(x, 1) },
		"cos":         func() { Cos(x) },
		"cosShifted":  func() { CosShifted(x, x, 1) },
		"dot":         func() { Dot(x, x) },
		"sum":         func() { x[0] = Sum(x) },
		"axpy":        func() { Axpy(1, x, x) },
		"mul":         func() { Mul(x, x) },
		"sqrt":        func() { Sqrt(x) },
		"finish":      func() { FinishDistances(x, x, 1, 1) },
		"sweep":       func() { Sweep(x, 8, 8, x, x, x, x) },
		"transpose64": func() { Transpose(x, 4, x, 4, 4, 4) },
		"transpose32": func() { Transpose(y, 4, y, 4, 4, 4) },
	} {
		EachLevel(func(l Level) {
			if stack := stackAtFault(call); strings.Contains(stack, "simd."+kernel+"NEON") != (l == NEON) {
				t.Errorf("%s at level %v runs as:\n%s", kernel, l, stack)
			}
		})
	}
	if stack := stackAtFault(func() { SquaredDistances(&block) }); !strings.Contains(stack, "simd.distancesNEON") {
		t.Errorf("SquaredDistances runs as:\n%s", stack)
	}
}

func stackAtFault(f func()) (stack string) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if recover() != nil {
			stack = string(debug.Stack())
		}
	}()
	f()
	return ""
}
