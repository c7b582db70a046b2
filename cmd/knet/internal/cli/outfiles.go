package cli

import (
	"os"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/kernelnet/kernelnet/internal/base/atomicfile"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/front/table"
)

// outputFlag is a flag that names a file to be written.
type outputFlag struct {
	path *string
	kind outputKind
}

// addOutput adds a flag whose file [checkOutputs] examines before the command runs.
func addOutput(cmd *cobra.Command, name string, path *string, kind outputKind, usage string) {
	short := ""
	if name == "output" {
		short = "o"
	}
	cmd.Flags().VarP(outputFlag{path, kind}, name, short, usage)
}

func (f outputFlag) Type() string   { return "FILE" }
func (f outputFlag) String() string { return *f.path }

func (f outputFlag) Set(path string) error {
	*f.path = path
	return nil
}

func isStdout(path string) bool { return path == "" || path == "-" }

// checkOutputs fails if an output file cannot be made, would overwrite an input or another kind
// of file, or is named twice, under whatever name. The inputs are the operands, and every
// other flag that takes a FILE.
func (a *app) checkOutputs(cmd *cobra.Command, operands []string) error {
	var outputs []*pflag.Flag
	inputs := slices.Clone(operands)
	cmd.Flags().VisitAll(func(f *pflag.Flag) {
		if _, ok := f.Value.(outputFlag); ok {
			outputs = append(outputs, f)
		} else if takes, _ := pflag.UnquoteUsage(f); takes == "FILE" {
			inputs = append(inputs, f.Value.String())
		}
	})
	var targets []string
	for _, f := range outputs {
		output, path, isMain := f.Value.(outputFlag), f.Value.String(), f.Name == "output"
		// Standard output takes a command's main table, or its report.
		streams := isMain && output.kind.endings != nil || f.Name == "report"
		if !streams && (path == "-" || path == "" && isMain) {
			return check.Optionf("name the file for --%s; the form is: knet %s", f.Name, cmd.Use)
		}
		if isMain && !isStdout(path) {
			a.output = path
		}
		if err := output.kind.checkName(path); err != nil {
			return err
		}
		if isStdout(path) {
			continue
		}
		if err := atomicfile.Check(path); err != nil {
			return err
		}
		old, err := os.Stat(path)
		if err == nil && !old.Mode().IsRegular() {
			continue
		}
		target := atomicfile.Target(path)
		if slices.Contains(targets, target) {
			return check.Optionf("%s is named for two outputs; give each its own file", path)
		}
		targets = append(targets, target)
		if err == nil && isInput(old, inputs) {
			return check.Optionf("writing %s would overwrite an input; name another file", path)
		}
		if kind := output.kind; kind.holds != nil {
			if err := atomicfile.Spare(path, kind.name, kind.holds); err != nil {
				return err
			}
		}
	}
	if old, err := os.Stdout.Stat(); err == nil && old.Mode().IsRegular() && old.Size() > 0 && isInput(old, inputs) {
		return check.Optionf("standard output is being added to an input; send it to another file")
	}
	return nil
}

// isInput reports whether reading the sources would read the given file.
func isInput(file os.FileInfo, sources []string) bool {
	for _, source := range sources {
		if read, err := os.Stdin.Stat(); source == "-" && err == nil && os.SameFile(file, read) {
			return true
		}
		for _, path := range table.Files(source) {
			if read, err := os.Stat(path); err == nil && os.SameFile(file, read) {
				return true
			}
		}
	}
	return false
}
