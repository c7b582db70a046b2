package cell

import (
	"fmt"
	"strings"
)

// Group names a list of columns in a sentence.
func Group(names []string) string {
	switch {
	case len(names) == 1:
		return names[0]
	case len(names) > 4:
		return fmt.Sprintf("(%s and %d more)", names[0], len(names)-1)
	}
	return "(" + strings.Join(names, ", ") + ")"
}
