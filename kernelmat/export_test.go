package kernelmat

import (
	"maps"
	"slices"
)

// LeafNames lists the registered kernels, so that tests cover a new one unasked.
func LeafNames() []string { return slices.Sorted(maps.Keys(leaves)) }
