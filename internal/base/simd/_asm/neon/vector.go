package main

import "fmt"

func elementwise() {
	function(double, "axpy", "func(alpha float64, x, y []float64)")
	alpha, x, y := broadcast("alpha"), base("x"), base("y")
	over(length("x"), func(s span) {
		ys := s.read(y)
		for i, v := range s.read(x) {
			fmla(alpha, v, ys[i])
		}
		s.write(y, ys)
	})
	emit("RET")

	function(double, "mul", "func(dst, x []float64)")
	dst, x := base("dst"), base("x")
	over(length("x"), func(s span) {
		products := s.read(dst)
		for i, v := range s.read(x) {
			fmul(v, products[i], products[i])
		}
		s.write(dst, products)
	})
	emit("RET")

	function(double, "sqrt", "func(x []float64)")
	x = base("x")
	over(length("x"), func(s span) {
		xs := s.read(x)
		for _, v := range xs {
			fsqrt(v)
		}
		s.write(x, xs)
	})
	emit("RET")
}

func reductions() {
	reduce := func(add func(s span, sums []vector)) {
		sums := zeros(unroll)
		over(length("x"), func(s span) { add(s, sums) })
		total := sums[0]
		for _, sum := range sums[1:] {
			fadd(sum, total, total)
		}
		faddp(total, total, total)
		emit("FMOVD F%d, %s", total, result())
		emit("RET")
	}

	function(double, "dot", "func(x, y []float64) float64")
	x, y := base("x"), base("y")
	reduce(func(s span, sums []vector) {
		ys := s.read(y)
		for i, v := range s.read(x) {
			fmla(v, ys[i], sums[i])
		}
	})

	function(double, "sum", "func(x []float64) float64")
	x = base("x")
	reduce(func(s span, sums []vector) {
		for i, v := range s.read(x) {
			fadd(v, sums[i], sums[i])
		}
	})
}

// finishDistances emits the kernel of simd.FinishDistances.
func finishDistances() {
	function(double, "finish", "func(x, norms []float64, norm, tolerance float64) bool")
	x, norms, norm, tolerance := base("x"), base("norms"), broadcast("norm"), broadcast("tolerance")
	mark, marked := constant(-1), zeros(1)[0]
	over(length("x"), func(s span) {
		xs := s.read(x)
		for i, bound := range s.read(norms) {
			fadd(norm, bound, bound)
			fadd(bound, xs[i], xs[i])
			fmul(tolerance, bound, bound)
			fcmge(bound, xs[i], bound)
			unless(bound, mark, xs[i])
			unless(bound, mark, marked)
		}
		s.write(x, xs)
	})
	found := anyLane(marked)
	emit("CMP $0, %s", found)
	emit("CSET NE, %s", found)
	emit("MOVB %s, %s", found, result())
	emit("RET")
}

// sweep emits the kernel of simd.Sweep for four rows, from row i. Columns left
// of the diagonal block also stand for their mirror images.
func sweep() {
	const side span = 4
	function(double, "sweep", "func(a *float64, stride, i int, v, w, u, p *float64)")
	v, w, u, p := moving(integer("v")), moving(integer("w")), moving(integer("u")), moving(integer("p"))
	type row struct {
		a            register
		v, w, u, dot vector
	}
	var rows []row
	i := integer("i")
	own := func(slice register) vector { return spread(scalar(fmt.Sprintf("(%s)(%s<<3)", slice, i))) }
	for _, a := range rowsFrom(integer("a"), stride("stride"), int(side)) {
		rows = append(rows, row{moving(a), own(v), own(w), own(u), zeros(1)[0]})
		emit("ADD $1, %s", i)
	}

	columns := func(pj []vector) {
		vj, wj, uj := side.read(v), side.read(w), side.read(u)
		for _, r := range rows {
			as := side.read(r.a)
			for j, a := range as {
				fmls(r.v, wj[j], a)
				fmls(r.w, vj[j], a)
				fmla(a, uj[j], r.dot)
				if pj != nil {
					fmla(a, r.u, pj[j])
				}
			}
			side.write(r.a, as)
		}
	}
	countDown(integer("i"), int(side), func() {
		pj := side.read(p)
		columns(pj)
		side.write(p, pj)
		side.advance()
	})
	columns(nil)
	faddp(rows[1].dot, rows[0].dot, rows[0].dot)
	faddp(rows[3].dot, rows[2].dot, rows[2].dot)
	side.write(p, []vector{rows[0].dot, rows[2].dot})
	emit("RET")
}
