//go:build netlib && !cgo

package backend_netlib

// Without cgo the tag would silently give the pure backend, so the build stops.
var _ = the_netlib_tag_needs_cgo__install_a_C_compiler_and_set_CGO_ENABLED_to_1_or_drop_the_tag
