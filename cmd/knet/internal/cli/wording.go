package cli

import (
	"cmp"
	"strings"

	"github.com/kernelnet/kernelnet/fault"
	"github.com/kernelnet/kernelnet/internal/front/option"
	"github.com/kernelnet/kernelnet/internal/report"
)

// otherNames holds the fit's names for those options of the methods that it renames.
var otherNames = map[string]string{"Landmarks": "Features", "Noise": "Lambda", "Components": "Dims"}

// flagOf words an option of the library as it is typed.
func flagOf(o fault.Option) string {
	return strings.TrimSpace("--" + option.Named(cmp.Or(otherNames[o.Name], o.Name)).Flag() + " " + o.Value)
}

// worded returns a message of the library for someone at the command line.
func worded(m fault.Message) string { return m.Reword(flagOf) }

var asFlags = report.Wording(flagOf)

func allWorded(messages []fault.Message) []string { return asFlags.All(messages) }
