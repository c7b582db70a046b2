package cli

import (
	"fmt"
	"io"
	"runtime"
	"strings"

	"github.com/spf13/cobra"

	"github.com/kernelnet/kernelnet/backend/auto"
	"github.com/kernelnet/kernelnet/internal/base/memory"
)

type infoResult struct {
	Backend    string   `json:"backend"`
	Reason     string   `json:"reason"`
	Available  []string `json:"available"`
	BLASCore   string   `json:"blas_core,omitempty"`
	BLASNote   string   `json:"blas_note,omitempty"`
	BLASWork   string   `json:"blas_work,omitempty"`
	SharedWork string   `json:"shared_work,omitempty"`
	SIMD       string   `json:"simd"`
	CPU        string   `json:"cpu"`
	Threads    int      `json:"threads"`
	MaxMemory  int64    `json:"max_memory"`
	Version    string   `json:"version"`
}

func (a *app) infoCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "info",
		Short: "Show the backend, vector level and threads, and why",
		Example: `  knet info
  knet info --backend pure --json`,
		Args: operands(),
		RunE: func(*cobra.Command, []string) error {
			info := a.info()
			return a.result(info, info.print)
		},
	}
}

func (a *app) info() infoResult {
	chosen := auto.Explain()
	info := infoResult{
		Backend: a.be.Name(), Reason: chosen.Reason, BLASCore: chosen.BLASCore, BLASNote: chosen.BLASNote,
		SIMD: chosen.SIMD, CPU: chosen.CPU, Threads: a.be.Threads(), MaxMemory: memory.Limit(a.memoryLimit), Version: version(),
	}
	if a.backendName != "auto" {
		info.Reason = "--backend asked for it"
	}
	if info.Backend == "netlib" {
		info.BLASWork, info.SharedWork = chosen.BLASWork, chosen.SharedWork
	}
	for _, be := range auto.Available() {
		info.Available = append(info.Available, be.Name())
	}
	return info
}

func (r infoResult) print(w io.Writer) {
	fmt.Fprintf(w, "backend\t%s\n", r.Backend)
	fmt.Fprintf(w, "why\t%s\n", r.Reason)
	fmt.Fprintf(w, "compiled in\t%s\n", strings.Join(r.Available, ", "))
	if r.BLASCore != "" {
		fmt.Fprintf(w, "OpenBLAS kernels\t%s\n", r.BLASCore)
	}
	if r.BLASWork != "" {
		fmt.Fprintf(w, "OpenBLAS does\t%s\n", r.BLASWork)
		fmt.Fprintf(w, "shared code does\t%s\n", r.SharedWork)
	}
	if r.BLASNote != "" {
		fmt.Fprintf(w, "warning\t%s\n", r.BLASNote)
	}
	fmt.Fprintf(w, "vector level\t%s\n", r.SIMD)
	fmt.Fprintf(w, "processor\t%s\n", r.CPU)
	fmt.Fprintf(w, "threads\t%d\n", r.Threads)
	fmt.Fprintf(w, "memory limit\t%s\n", memory.Format(float64(r.MaxMemory)))
	fmt.Fprintf(w, "version\t%s (%s, %s/%s)\n", r.Version, runtime.Version(), runtime.GOOS, runtime.GOARCH)
}
