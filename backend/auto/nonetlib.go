//go:build !netlib

package auto

import "github.com/kernelnet/kernelnet/backend"

const hasNetlib = false

func newNetlib() backend.Backend { return nil }
func (*Choice) describeBLAS()    {}
