//go:build !mpi

package cluster

import (
	"cmp"
	"os"
)

// Join returns the group that this process belongs to. It tells warn if the process seems
// meant to be one of several.
func Join(warn func(format string, args ...any)) (Group, error) {
	if size := cmp.Or(os.Getenv("PMI_SIZE"), os.Getenv("OMPI_COMM_WORLD_SIZE"), "1"); size != "1" {
		warn("this is one of %s processes, but each fits alone; to share one fit, build the program with -tags mpi", size)
	}
	return Alone{}, nil
}
