//go:build !mpi

package cluster

import (
	"cmp"
	"os"

	"github.com/kernelnet/kernelnet/internal/base/check"
)

// Join returns the group that this process belongs to. It refuses to be one of several,
// each of which would do the whole job and write the same files.
func Join() (Group, error) {
	if size := cmp.Or(os.Getenv("PMI_SIZE"), os.Getenv("OMPI_COMM_WORLD_SIZE")); size != "" && size != "1" {
		return nil, check.Optionf("mpiexec started %s processes, but this program was built without MPI; "+
			"build it with -tags mpi, or run it alone", size)
	}
	return Alone{}, nil
}
