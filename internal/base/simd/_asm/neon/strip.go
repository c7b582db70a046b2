package main

import (
	"fmt"
	"slices"
)

// panelVectors is the width of a panel of B, and so of the main tile. Its four
// rows take 24 registers, which leaves four for A and four for B.
const panelVectors = 6

// strip emits a kernel that fills a few rows of C, tile after tile.
type strip struct {
	squares bool // sum (a − b)² and overwrite C, instead of a·b scaled into C

	a                        []register // a pointer to each row
	b, c, aStep, bStep, cRow register
}

func product(p precision) {
	function(p, fmt.Sprint("product", 8*p.size()), fmt.Sprintf(
		"func(rows, n, k int, a *%[1]s, aRow, aStep int, b *%[1]s, bStep, bPanel int, c *%[1]s, cRow int, alpha, beta %[1]s)", p.name))
	strip{}.emit()
}

func distances() {
	function(double, "distances", "func(rows, n, k int, a *float64, aRow, aStep int, b *float64, bStep, bPanel int, c *float64, cRow int)")
	strip{squares: true}.emit()
}

func (s strip) emit() {
	s.a, s.b, s.c = rowsFrom(integer("a"), stride("aRow"), 4), integer("b"), integer("c")
	s.aStep, s.bStep, s.cRow = stride("aStep"), stride("bStep"), stride("cRow")
	height, n, bPanel, lanes := integer("rows"), integer("n"), stride("bPanel"), span(fn.lanes())
	for _, rows := range []int{4, 2, 1} {
		shorter := newLabel("shorter")
		emit("CMP $%d, %s", rows, height)
		emit("BNE %s", shorter)
		// Narrower tiles share out the last panel.
		for _, width := range []span{panelVectors * lanes, 4 * lanes, 2 * lanes, lanes, 1} {
			countDown(n, int(width), func() {
				s.tile(rows, width)
				if width.vectors() == panelVectors {
					emit("ADD %s, %s", bPanel, s.b)
				} else {
					emit("ADD $%d, %s", width.bytes(), s.b)
				}
				emit("ADD $%d, %s", width.bytes(), s.c)
			})
		}
		label(shorter)
	}
	emit("RET")
}

func (s strip) tile(rows int, width span) {
	sums := make([][]vector, rows)
	for r := range sums {
		sums[r] = zeros(width.vectors())
	}
	b, column := copyOf(s.b), copyOf("ZR")
	countDown(integer("k"), 1, func() {
		s.step(sums, width, column, b)
		emit("ADD %s, %s", s.aStep, column)
		emit("ADD %s, %s", s.bStep, b)
	})
	c := rowsFrom(s.c, s.cRow, rows)
	if !s.squares {
		scale(sums, width, c)
	}
	for r, row := range sums {
		width.write(c[r], row)
	}
}

// step adds one column of A against one row of B to the sums.
func (s strip) step(sums [][]vector, width span, column, b register) {
	as := make([]vector, len(sums))
	for r := range as {
		if as[r] = scalar(fmt.Sprintf("(%s)(%s)", s.a[r], column)); s.squares {
			spread(as[r]) // no subtraction takes a lane
		}
	}
	pair, difference := newVectors(min(2, width.vectors())), newVector()
	for first := 0; first < width.vectors(); first += len(pair) {
		width.load(b, first*vectorBytes, pair)
		for r, a := range as {
			for v, y := range pair {
				if s.squares {
					fsub(a, y, difference)
					fmla(difference, difference, sums[r][first+v])
				} else {
					fmlaByLane(a, y, sums[r][first+v])
				}
			}
		}
	}
}

// scale turns each sum into alpha·sum + beta·C, without reading C if beta is zero.
func scale(sums [][]vector, width span, c []register) {
	alpha, beta, done := scalar(address(argument("alpha"))), scalar(address(argument("beta"))), newLabel("scaled")
	for _, sum := range slices.Concat(sums...) {
		fmulByLane(alpha, sum, sum)
	}
	emit("FCMP%s $(0.0), F%d", fn.letter, beta)
	emit("BEQ %s", done)
	for r, row := range sums {
		scoped(func() {
			for v, old := range width.read(c[r]) {
				fmlaByLane(beta, old, row[v])
			}
		})
	}
	label(done)
}
