package main

import (
	"fmt"
	"math"
	"slices"

	"github.com/kernelnet/kernelnet/internal/base/simd/_asm/series"
)

// polynomial is a table of coefficients. A multiply-add overwrites its addend,
// so each step of Horner's rule needs a fresh copy of one. The table holds each
// as a pair of vectors, which one instruction loads.
type polynomial struct {
	name         string
	coefficients []float64
}

const pairBytes = 2 * vectorBytes

var (
	expSeries = polynomial{"expSeries", series.Exp}
	cosSeries = polynomial{"cosSeries", series.Cos}
)

func tables() {
	for _, p := range []polynomial{expSeries, cosSeries} {
		size := pairBytes * len(p.coefficients)
		text.WriteString("\n")
		for at := 0; at < size; at += 8 {
			fmt.Fprintf(&text, "DATA %s<>+%d(SB)/8, $%#x\n", p.name, at, math.Float64bits(p.coefficients[at/pairBytes]))
		}
		fmt.Fprintf(&text, "GLOBL %s<>(SB), RODATA|NOPTR, $%d\n", p.name, size)
	}
}

// horner finds the table, and returns the emitter of the polynomial's values.
func (p polynomial) horner() func(xs []vector) []vector {
	table := copyOf("$" + p.name + "<>(SB)")
	return func(xs []vector) []vector {
		ys, next := newVectors(len(xs)), newVectors(len(xs))
		for c := range slices.Backward(p.coefficients) {
			for pair := range slices.Chunk(next, 2) {
				span(2*fn.lanes()).load(table, c*pairBytes, pair)
			}
			if c < len(p.coefficients)-1 {
				for i, x := range xs {
					fmla(x, ys[i], next[i])
				}
			}
			ys, next = next, ys
		}
		return ys
	}
}

// reducer loads its constants, and returns the emitter that writes x as
// n·period + r. That overwrites x with r, and returns n in the low bits of a vector.
func reducer(p series.Period) func(x vector) vector {
	inverse, rounder, high, low := constant(p.Inverse), constant(series.Rounder), constant(p.High), constant(p.Low)
	return func(x vector) vector {
		bits := clone(rounder)
		fmla(inverse, x, bits)
		scoped(func() {
			n := newVector()
			fsub(rounder, bits, n)
			fmls(high, n, x)
			fmls(low, n, x)
		})
		return bits
	}
}

// exponential loads its constants, and returns the emitter of exponentials,
// which keeps its arguments. Subnormal results become 0.
func exponential() func(xs []vector) []vector {
	reduce, horner := reducer(series.Ln2), expSeries.horner()
	lowest, highest, infinity := constant(series.MinExp), constant(series.MaxExp), constant(math.Inf(1))
	return func(xs []vector) []vector {
		rs, exponents := make([]vector, len(xs)), make([]vector, len(xs))
		for i, x := range xs {
			rs[i] = clone(x)
			exponents[i] = reduce(rs[i])
			shiftLeft(52, exponents[i])
		}
		ys := horner(rs)
		for i, y := range ys {
			add(exponents[i], y, y)
			lanes, infOrNaN := rs[i], exponents[i]
			fcmge(lowest, xs[i], lanes)
			and(lanes, y, y)
			fcmge(xs[i], highest, lanes)
			fadd(infinity, xs[i], infOrNaN)
			unless(lanes, infOrNaN, y)
		}
		return ys
	}
}

func exponentials() {
	function(double, "exp", "func(dst, src []float64, scale float64)")
	dst, src, scale, exp := base("dst"), base("src"), broadcast("scale"), exponential()
	over(length("src"), func(s span) {
		xs := s.read(src)
		for _, x := range xs {
			fmul(scale, x, x)
		}
		s.write(dst, exp(xs))
	})
	emit("RET")

	function(double, "matern32", "func(x []float64, scale float64)")
	x, scale, exp := base("x"), broadcast("scale"), exponential()
	sign, largest := constant(math.Copysign(0, -1)), constant(math.MaxFloat64)
	over(length("x"), func(s span) {
		negated := s.read(x)
		for _, root := range negated {
			fmul(scale, root, root)
			fmin(largest, root, root) // or Inf·0 would give NaN
			fsqrt(root)
			xor(sign, root, root)
		}
		ys := exp(negated)
		for i, y := range ys {
			fmls(negated[i], y, y)
		}
		s.write(x, ys)
	})
	emit("RET")
}

// cosines emits kernels that use cos(nπ + r) = (−1)ⁿ·cos r. They stop before a
// span with an argument too large to reduce, and return how far they got.
func cosines() {
	for _, name := range []string{"cos", "cosShifted"} {
		shifted := name == "cosShifted"
		var phase register
		var scale vector
		if shifted {
			function(double, name, "func(x, phase []float64, scale float64) int")
			phase, scale = base("phase"), broadcast("scale")
		} else {
			function(double, name, "func(x []float64) int")
		}
		x, reduce, horner, limit := base("x"), reducer(series.Pi), cosSeries.horner(), constant(series.MaxCos)
		start := copyOf(x)
		over(length("x"), func(s span) {
			xs, signs := s.read(x), make([]vector, s.vectors())
			if shifted {
				for i, v := range s.read(phase) {
					fadd(v, xs[i], xs[i])
				}
			}
			scoped(func() {
				huge := newVectors(len(xs))
				for i, v := range xs {
					facgt(limit, v, huge[i])
				}
				for _, other := range huge[1:] {
					or(other, huge[0], huge[0])
				}
				emit("CBNZ %s, stop", anyLane(huge[0]))
			})
			for i, v := range xs {
				signs[i] = reduce(v)
				shiftLeft(63, signs[i])
				fmul(v, v, v)
			}
			ys := horner(xs)
			for i, y := range ys {
				xor(signs[i], y, y)
				if shifted {
					fmul(scale, y, y)
				}
			}
			s.write(x, ys)
		})
		label("stop")
		emit("SUB %s, %s", start, x)
		emit("LSR $%d, %s", fn.shift, x)
		emit("MOVD %s, %s", x, result())
		emit("RET")
	}
}
