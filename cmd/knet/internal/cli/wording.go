package cli

import (
	"cmp"
	"strings"
	"unicode"

	"github.com/kernelnet/kernelnet/fault"
)

// otherFlags holds the flags that are not their option's name in lower case with hyphens.
var otherFlags = map[string]string{"C": "--C", "Landmarks": "--features", "Noise": "--lambda"}

// flagOf words an option of the library as it is typed.
func flagOf(o fault.Option) string {
	flag := "-"
	for _, r := range o.Name {
		if unicode.IsUpper(r) {
			flag += "-"
		}
		flag += string(unicode.ToLower(r))
	}
	return strings.TrimSpace(cmp.Or(otherFlags[o.Name], flag) + " " + o.Value)
}

// worded returns a message of the library for someone at the command line.
func worded(m fault.Message) string { return m.Reword(flagOf) }

func allWorded(messages []fault.Message) (texts []string) {
	for _, m := range messages {
		texts = append(texts, worded(m))
	}
	return texts
}
