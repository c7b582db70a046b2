package main

import (
	"fmt"
	"math/bits"
)

// transpose emits a kernel that turns rows of n elements into columns. Both
// counts are multiples of four.
func transpose(p precision) {
	function(p, fmt.Sprint("transpose", 8*p.size()), fmt.Sprintf(
		"func(dst *%[1]s, dstRow int, src *%[1]s, srcRow, rows, n int)", p.name))
	dst, dstRow, src, srcRow, side := integer("dst"), stride("dstRow"), integer("src"), stride("srcRow"), span(p.lanes())
	countDown(integer("n"), p.lanes(), func() {
		from, to := copyOf(src), rowsFrom(copyOf(dst), dstRow, p.lanes())
		countDown(integer("rows"), p.lanes(), func() {
			var square []vector
			for range p.lanes() {
				square = append(square, side.read(from)...)
				emit("ADD %s, %s", srcRow, from)
			}
			// Interleaving its two halves log₂(side) times transposes a square.
			for half, done := len(square)/2, 1; done < len(square); done *= 2 {
				zipped := newVectors(len(square))
				for i := range half {
					zip1(square[half+i], square[i], zipped[2*i])
					zip2(square[half+i], square[i], zipped[2*i+1])
				}
				square = zipped
			}
			for i, column := range square {
				emit("FMOVQ.P F%d, %d(%s)", column, vectorBytes, to[i])
			}
		})
		emit("ADD $%d, %s", vectorBytes, src)
		emit("ADD %s<<%d, %s", dstRow, bits.TrailingZeros(uint(side)), dst)
	})
	emit("RET")
}
