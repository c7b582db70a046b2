//go:build netlib && cgo

package backend_netlib_test

import (
	"testing"

	"github.com/kernelnet/kernelnet/backend/backendtest"
	"github.com/kernelnet/kernelnet/backend_netlib"
	"github.com/kernelnet/kernelnet/internal/base/simd"
)

// The portable level is the one at which small matrices reach Dsyevd.
func TestConformance(t *testing.T) {
	simd.EachLevel(func(level simd.Level) {
		t.Run(level.String(), func(t *testing.T) { backendtest.Run(t, backend_netlib.New()) })
	})
}
