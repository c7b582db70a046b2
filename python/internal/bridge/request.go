package bridge

import (
	"encoding/json"
	"runtime"
	"sync"

	"github.com/kernelnet/kernelnet"
	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/backend/auto"
	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/memory"
	"github.com/kernelnet/kernelnet/tablestat"
)

// array is an index into a request's arrays.
type array int

// request holds the arguments of every operation.
type request struct {
	Operation  string
	Settings   settings
	Parameters parameters
	Model      int64 // its handle
	Tables     []table
	Target     *target
	Targets    []*target // of several labels
	Want       []string  // the arrays of the reply, by default all

	Data  array // a path, a saved model, or targets
	Parts []struct {
		Model    int64
		Metadata map[string]string
	} // of a file to save
	Part int // of a model with several labels

	Variables  [][]string // the columns of each, in a test of independence
	Validation parameters // how a model is scored
	Trained    bool       // the table is the one that the model was fitted to

	arrays [][]byte
}

// settings are the keyword arguments that every call has.
type settings struct {
	Seed      uint64      `json:"random_state"`
	Jobs      int         `json:"n_jobs"`
	MaxMemory memory.Size `json:"max_memory"`
}

var useLess = check.Notef("use fewer rows or columns, or raise %s", check.Option("MaxMemory"))

func (r *request) read(text []byte, arrays [][]byte) error {
	if err := json.Unmarshal(text, r); err != nil {
		return wrongType(err)
	}
	size := 0.0
	for _, array := range arrays {
		size += float64(len(array))
	}
	r.arrays = arrays
	return memory.Check(size, int64(r.Settings.MaxMemory), "copying the data", useLess)
}

// backend counts negative jobs back from the number of cores, as joblib does.
func (s *settings) backend() backend.Backend {
	threads := s.Jobs
	if threads < 0 {
		threads = max(1, runtime.GOMAXPROCS(0)+1+threads)
	}
	return auto.Default().WithThreads(threads)
}

// held is a model or a monitor, which outlives the call that made it.
type held struct {
	model   *kernelnet.Model
	monitor *tablestat.Monitor

	mu    sync.Mutex       // guards the monitor and the fields below
	ready *kernelnet.Model // the model on so many jobs, since moving it there is slower than a row
	jobs  int
}

// held returns that of the request's handle, which Python keeps until the call ends.
func (r *request) held() *held { return find(r.Model).held }

// model returns the request's model, on its threads.
func (r *request) model() *kernelnet.Model {
	h := r.held()
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.ready == nil || h.jobs != r.Settings.Jobs {
		h.ready, h.jobs = h.model.WithBackend(r.Settings.backend()), r.Settings.Jobs
	}
	return h.ready
}

func (r *request) modelAndRows() (*kernelnet.Model, *dataset.Table, error) {
	m := r.model()
	t, err := r.table(r.Tables[0], m.Reading())
	return m, t, err
}
