package bridge

import (
	"runtime"

	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/backend/auto"
	"github.com/kernelnet/kernelnet/internal/base/memory"
)

// array is an index into a request's arrays.
type array int

// request holds the arguments of every operation.
type request struct {
	Operation string
	Settings  settings
	Model     int64   // its handle
	Parts     []array // saved models to join
	Part      int     // of a model with several labels
	Tables    []table
	Data      array // a path, or a saved model

	// These are for fit. Labels are indices into Classes or, without those, numbers.
	Parameters   parameters
	Label        string
	Labels       array
	Classes      []string
	ClassWeights []float64 `json:"class_weights"`
	Balanced     bool
	Weights      *array
	RowGroups    *array    `json:"row_groups"`
	NotMissing   []float64 `json:"not_missing"`

	// These are for predict and explain.
	Level   float64
	Novelty bool
	Class   string

	// These name the columns of each variable of an independence test.
	Groups [][]string
	Given  []string

	arrays [][]byte
}

// settings are the keyword arguments of the tests, and those that every call has.
type settings struct {
	Sigma        float64 `json:"sigma"`
	Kernel       string  `json:"kernel"`
	Null         string  `json:"null"`
	Permutations int     `json:"n_resamples"`
	Serial       bool    `json:"serial"`
	Independent  bool    `json:"independent"`

	Categorical []string `json:"categorical"`
	Numeric     []string `json:"numeric"`
	Scale       bool     `json:"scale"`

	Seed      uint64      `json:"random_state"`
	Jobs      int         `json:"n_jobs"`
	MaxMemory memory.Size `json:"max_memory"`
}

// backend counts negative jobs back from the number of cores, as joblib does.
func (s *settings) backend() backend.Backend {
	threads := s.Jobs
	if threads < 0 {
		threads = max(1, runtime.GOMAXPROCS(0)+1+threads)
	}
	return auto.Default().WithThreads(threads)
}
