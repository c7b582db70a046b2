package insight

import (
	"fmt"
	"testing"

	"github.com/kernelnet/kernelnet/backend/auto"
	"github.com/kernelnet/kernelnet/internal/base/dense"
	"github.com/kernelnet/kernelnet/internal/engine/heldout"
)

// BenchmarkLearn times what a fit adds for its kit, which does not grow past these rows.
func BenchmarkLearn(b *testing.B) {
	for _, size := range [][2]int{{200, 13}, {10000, 20}, {10000, 300}} {
		n, d := size[0], size[1]
		x, e := normals(b, 1, n, d)
		y := column(nil, x, 0)
		b.Run(fmt.Sprintf("kit/%dx%d", n, d), func(b *testing.B) {
			for b.Loop() {
				Learn(e, dense.Mat(x), nil, "", 0, auto.Default().WithThreads(1))
			}
		})
		b.Run(fmt.Sprintf("intervals/%dx%d", n, d), func(b *testing.B) {
			for b.Loop() {
				LearnIntervals(x, y, nil, nil, heldout.Predictions{Rows: dense.Span(0, n), Values: dense.New(n, 1)}, 0)
			}
		})
	}
}
