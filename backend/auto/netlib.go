//go:build netlib

package auto

import (
	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/backend_netlib"
)

const hasNetlib = true

func newNetlib() backend.Backend { return backend_netlib.New() }
func blasCore() string           { return backend_netlib.Core() }
