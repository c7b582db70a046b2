package tablestat

import (
	"fmt"
	"strings"
)

// verdict is the plain sentence that ends a test.
func (o *Options) verdict(p float64, claim string) string {
	if p > o.Alpha {
		claim = "There is no evidence that " + claim
	}
	return fmt.Sprintf("%s (p = %.3g, at level %v).", claim, p, o.Alpha)
}

// inProse lists names as in "a, b and c".
func inProse(names []string) string {
	const most = 6
	switch last := len(names) - 1; {
	case last == 0:
		return names[0]
	case last < most:
		return strings.Join(names[:last], ", ") + " and " + names[last]
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:most-1], ", "), len(names)-most+1)
}
