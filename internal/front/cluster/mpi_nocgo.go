//go:build mpi && !cgo

package cluster

// Join cannot be built, and the compiler's message says why.
func Join(func(string, ...any)) (Group, error) { return the_tag_mpi_needs_cgo__set_CGO_ENABLED_to_1 }
