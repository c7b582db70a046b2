//go:build netlib && cgo

package backend_netlib_test

import (
	"testing"

	"github.com/kernelnet/kernelnet/backend/backendtest"
	"github.com/kernelnet/kernelnet/backend_netlib"
)

func TestConformance(t *testing.T) { backendtest.Run(t, backend_netlib.New()) }
