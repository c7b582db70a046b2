package cli

import (
	"reflect"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/kernelnet/kernelnet"
	"github.com/kernelnet/kernelnet/internal/front/option"
)

// addOptions adds a flag for each option of a fit that cmd does not have yet.
func addOptions(cmd *cobra.Command, options *kernelnet.Options) {
	for _, o := range option.Table {
		if o.Section != "" && cmd.Flags().Lookup(o.Flag()) == nil {
			bind(cmd, o, o.Usage(), o.In(options).Addr().Interface())
		}
	}
}

// addOption adds the flag of one option of the table, which sets what value points to.
func addOption(cmd *cobra.Command, name string, value any) {
	o := option.Named(name)
	bind(cmd, o, o.Help, value)
}

func bind(cmd *cobra.Command, o option.Option, usage string, value any) {
	section(cmd, o.Section, func(flags *pflag.FlagSet) {
		switch value := value.(type) {
		case *bool:
			flags.BoolVar(value, o.Flag(), false, usage)
		case *int:
			flags.Var((*count)(value), o.Flag(), usage)
		case *float64:
			flags.Var((*positive)(value), o.Flag(), usage)
		case *[]float64:
			flags.Var((*shares)(value), o.Flag(), usage)
		case *[]string:
			flags.StringSliceVar(value, o.Flag(), nil, usage)
		case *map[string]float64:
			flags.Var((*classWeights)(value), o.Flag(), usage)
		case pflag.Value:
			flags.Var(value, o.Flag(), usage)
		default: // a string, of any type
			text := reflect.ValueOf(value).Convert(reflect.TypeFor[*string]()).Interface().(*string)
			if o.Words == nil {
				flags.StringVar(text, o.Flag(), "", usage)
			} else {
				choiceFlag(cmd, flags, text, o.Flag(), o.Default, usage, o.Words...)
			}
		}
	})
}
