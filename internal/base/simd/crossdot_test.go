package simd

import "testing"

func TestCrossDotOfIntegersIsExact(t *testing.T) {
	a, b := make([]float32, 5000), make([]float32, 5000)
	for i := range a {
		a[i], b[i] = float32(i%101-50), float32(i*i%13)
	}
	var rows [CrossRows]int32
	for r := range rows {
		rows[r] = int32(r * 1777 % 4800)
	}
	atEachLevel(t, func(t *testing.T) {
		for _, n := range []int{16, 48, CrossColumns} {
			columns, want := make([]int32, n), 0.0
			for c := range columns {
				columns[c] = int32(c * 2711 % 4900)
				for r, row := range rows {
					want += float64(a[int(row)+c] * b[int(columns[c])+r])
				}
			}
			if got := CrossDot(a, &rows, b, columns); got != want {
				t.Errorf("%d columns: got %v, want %v", n, got, want)
			}
		}
	})
}
