//go:build netlib

package auto

import (
	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/backend_netlib"
)

const hasNetlib = true

func newNetlib() backend.Backend { return backend_netlib.New() }

func (c *Choice) describeBLAS() {
	c.BLASCore, c.BLASNote = backend_netlib.Core(), backend_netlib.Warning()
	c.BLASWork, c.SharedWork = backend_netlib.Work()
}
