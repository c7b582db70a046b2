package cli

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/kernelnet/kernelnet/internal/front/option"
)

// Headings under which a command's help lists its flags. Flags added in the
// ordinary way come first, under "Flags".
const (
	sectionMethod  = option.Method
	sectionKernel  = option.Kernel
	sectionColumns = option.Columns
	sectionFile    = "File format (detected unless given)"
)

const sectionKey = "section"

// section adds flags to cmd, to be listed under a heading.
func section(cmd *cobra.Command, heading string, add func(flags *pflag.FlagSet)) {
	flags, earlier := cmd.Flags(), map[string]bool{}
	flags.SortFlags = false
	flags.VisitAll(func(f *pflag.Flag) { earlier[f.Name] = true })
	add(flags)
	flags.VisitAll(func(f *pflag.Flag) {
		if !earlier[f.Name] {
			_ = flags.SetAnnotation(f.Name, sectionKey, []string{heading}) // fails only for an unknown flag
		}
	})
}

// printUsage is the usage text of a command without subcommands.
func printUsage(cmd *cobra.Command) error {
	var text strings.Builder
	fmt.Fprintf(&text, "Usage:\n  %s\n\nExamples:\n%s\n", cmd.UseLine(), cmd.Example)
	for _, heading := range []string{"", sectionMethod, sectionKernel, sectionColumns, sectionFile} {
		listed := pflag.NewFlagSet(heading, pflag.ContinueOnError)
		listed.SortFlags = false
		cmd.LocalFlags().VisitAll(func(f *pflag.Flag) {
			if under := f.Annotations[sectionKey]; strings.Join(under, "") == heading {
				listed.AddFlag(f)
			}
		})
		if listed.HasFlags() {
			fmt.Fprintf(&text, "\n%s:\n%s", cmp.Or(heading, "Flags"), listed.FlagUsagesWrapped(helpWidth))
		}
	}
	fmt.Fprintf(&text, "\nGlobal flags:\n%s", cmd.InheritedFlags().FlagUsagesWrapped(helpWidth))
	_, err := fmt.Fprint(cmd.OutOrStderr(), text.String())
	return err
}

const helpWidth = 100
