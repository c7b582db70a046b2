package cli

import (
	"fmt"
	"io"
	"runtime"
	"runtime/debug"
	"slices"

	"github.com/spf13/cobra"

	"github.com/kernelnet/kernelnet/backend"
	"github.com/kernelnet/kernelnet/backend/auto"
	"github.com/kernelnet/kernelnet/fault"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/memory"
	"github.com/kernelnet/kernelnet/internal/front/cluster"
)

// app is what every command shares: the streams and the global flags.
type app struct {
	stdin          io.Reader
	stdout, stderr io.Writer

	seed        uint64
	threads     int
	backendName string
	memoryLimit int64 // bytes; 0 means a share of the machine's
	quiet       bool
	json        bool

	be         backend.Backend // set before a command runs, with the thread count
	maxMemory  int64           // the part of memoryLimit that is left for data
	bar        progressBar
	noted      []string      // for a result in JSON
	output     string        // the file that -o names, for it too
	printed    bool          // a result
	group      cluster.Group // the processes that share the work; several only in a fit
	localRanks int           // those of them that are on this machine
	started    bool          // errors before this is set are wrong usage
}

// Headings in the list of commands.
const (
	groupModels   = "models"
	groupAnalysis = "analysis"
)

// commands lists the commands in the order of the help text.
func (a *app) commands() []*cobra.Command {
	return []*cobra.Command{
		// Models.
		a.cvCommand(),
		a.fitCommand(),
		a.predictCommand(),
		a.evalCommand(),
		a.explainCommand(),
		a.serveCommand(),
		a.inspectCommand(),
		a.importCommand(),
		a.exportCommand(),
		a.transformCommand(),
		a.reduceCommand(),
		a.clusterCommand(),

		// Analysis.
		a.hsicCommand(),
		a.mmdCommand(),
		a.watchCommand(),
		a.selectCommand(),
		a.icaCommand(),
		a.gramCommand(),

		// Others.
		a.infoCommand(),
	}
}

func (a *app) rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "knet",
		Short: "Kernel networks, kernel machines and kernel tests for tables",
		Long: `knet trains Kernel Dependence Networks, SVMs, kernel ridge and Gaussian
processes on a table, and tests for dependence and for differences between samples.

DATA is a file (CSV, TSV, JSON Lines, LIBSVM, .npy, Parquet or .xlsx), a folder of
Parquet parts, - for standard input, or builtin:NAME.`,
		Example: `  knet cv builtin:wine
  knet fit train.csv --label species -o species.knet
  knet predict species.knet new.csv --proba`,
		Version:            version(),
		SilenceErrors:      true,
		SilenceUsage:       true,
		PersistentPreRunE:  a.start,
		PersistentPostRunE: a.finish,
	}
	root.SetIn(a.stdin)
	root.SetOut(a.stdout)
	root.SetErr(a.stderr)

	flags := root.PersistentFlags()
	flags.Uint64Var(&a.seed, "seed", 0, "seed `N` of every random choice (default 0)")
	flags.IntVar(&a.threads, "threads", 0, "use `N` threads (default: all cores)")
	choiceFlag(root, flags, &a.backendName, "backend", "auto", "linear algebra", "auto", "pure", "netlib")
	flags.Var((*memory.Size)(&a.memoryLimit), "max-memory", "memory limit, such as 512MiB (default: a share of the machine's)")
	flags.BoolVarP(&a.quiet, "quiet", "q", false, "print no notes and no progress")
	flags.BoolVar(&a.json, "json", false, "print the result as one JSON object")

	root.AddGroup(&cobra.Group{ID: groupModels, Title: "Models:"}, &cobra.Group{ID: groupAnalysis, Title: "Analysis:"})
	for _, cmd := range a.commands() {
		cmd.Flags().SortFlags = false
		cmd.SetUsageFunc(printUsage)
		root.AddCommand(cmd)
	}
	return root
}

func init() { cobra.EnableCommandSorting = false }

// start applies the global flags, and checks the output files before any work is done.
func (a *app) start(cmd *cobra.Command, operands []string) error {
	// Cobra checks these later, when a failure would no longer count as wrong usage.
	if err := cmd.ValidateRequiredFlags(); err != nil {
		return err
	}
	if err := cmd.ValidateFlagGroups(); err != nil {
		return err
	}
	if err := check.NonNegative("--threads", a.threads); err != nil {
		return err
	}
	be, err := auto.Named(a.backendName)
	if err != nil {
		return err
	}
	a.be = be.WithThreads(a.threads)
	if a.threads > 0 && a.threads < runtime.GOMAXPROCS(0) {
		runtime.GOMAXPROCS(a.threads) // holds the readers and the collector to it too
	}
	a.limitMemory()
	if !a.quiet {
		a.bar.attach(cmd.Context(), a.stderr)
	}
	a.started = true
	if cmd.Name() == "fit" {
		group, err := cluster.Join(a.notef)
		if err != nil {
			return err
		}
		a.group = group
		if err := a.shareMemory(cmd.Context()); err != nil {
			return err
		}
	}
	if a.group.Rank() > 0 { // which writes nothing
		return nil
	}
	return a.checkOutputs(cmd, operands)
}

// notef tells the user once, on standard error, of a guess or of something to beware of.
func (a *app) notef(format string, args ...any) {
	text := worded(check.Notef(format, args...))
	if slices.Contains(a.noted, text) {
		return
	}
	if a.noted = append(a.noted, text); !a.quiet {
		a.bar.clear()
		fmt.Fprintf(a.stderr, "note: %s\n", printable(text))
	}
}

// notes prints each text as a note.
func (a *app) notes(texts []string) {
	for _, text := range texts {
		a.notef("%s", text)
	}
}

// messages prints each message as a note.
func (a *app) messages(messages []fault.Message) { a.notes(allWorded(messages)) }

// progress is the Progress option of every library call.
func (a *app) progress(stage string, done, total int) { a.bar.update(stage, done, total) }

func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "devel"
}
