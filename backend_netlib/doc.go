// Package backend_netlib is the backend that uses OpenBLAS and LAPACKE where they are
// faster than the pure backend's vector code, and that code elsewhere. It is empty
// unless built with -tags netlib, which needs cgo; see build_tags.md.
//
// Importing the package sets OpenBLAS to one thread for the whole process. Threads
// come from goroutines instead, so that many callers can share the cores.
package backend_netlib
