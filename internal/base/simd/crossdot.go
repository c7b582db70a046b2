package simd

const (
	// CrossRows is the number of rows that [CrossDot] takes.
	CrossRows = 16
	// CrossColumns is the most columns that [CrossDot] takes.
	CrossColumns = 128
	// CrossError bounds the rounding of [CrossDot], relative to the sum of its
	// terms' sizes. No term passes through more than 70 additions.
	CrossError = 72.0 / (1 << 24)
)

// CrossDot returns Σ a[rows[r]+c]·b[columns[c]+r] over all r and c: the product of
// scattered rows of one matrix with scattered columns of another. The number of
// columns must be a positive multiple of [CrossRows]. The offsets are not checked,
// and must keep every term within a and b.
func CrossDot(a []float32, rows *[CrossRows]int32, b []float32, columns []int32) float64 {
	if len(columns)%CrossRows != 0 || len(columns) > CrossColumns {
		panic("simd: bad number of columns")
	}
	switch level {
	case AVX512:
		return float64(crossDotAVX512(&a[0], &rows[0], &b[0], &columns[0], len(columns)))
	case AVX2:
		return float64(crossDotAVX2(&a[0], &rows[0], &b[0], &columns[0], len(columns)))
	}
	var sum float64
	for r := 0; r < CrossRows; r += 4 {
		n := len(columns)
		a0, a1, a2, a3 := a[rows[r]:][:n], a[rows[r+1]:][:n], a[rows[r+2]:][:n], a[rows[r+3]:][:n]
		for c, offset := range columns {
			v := (*[4]float32)(b[int(offset)+r:])
			sum += float64((a0[c]*v[0] + a1[c]*v[1]) + (a2[c]*v[2] + a3[c]*v[3]))
		}
	}
	return sum
}
