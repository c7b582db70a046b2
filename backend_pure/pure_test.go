package backend_pure_test

import (
	"testing"

	"github.com/kernelnet/kernelnet/backend/backendtest"
	"github.com/kernelnet/kernelnet/backend_pure"
	"github.com/kernelnet/kernelnet/internal/base/simd"
)

func atEachLevel(t *testing.T, test func(t *testing.T)) {
	simd.EachLevel(func(l simd.Level) { t.Run(l.String(), test) })
}

func TestConformance(t *testing.T) {
	atEachLevel(t, func(t *testing.T) { backendtest.Run(t, backend_pure.New()) })
}
