package tablestat

import (
	"fmt"
	"strings"

	"github.com/kernelnet/kernelnet/internal/base/check"
)

// Null says where a p-value came from. Its fields are as in [hsic.Result].
type Null struct {
	Name         string `json:"null"`
	Permutations int    `json:"permutations"`
	Exhaustive   bool   `json:"exhaustive"`
	Approximate  bool   `json:"approximate"`
	Robust       bool   `json:"robust"`
	Block        int    `json:"block,omitempty"`
	Seed         uint64 `json:"seed"`
}

// arrangements counts the observed one too.
func (n Null) arrangements() int {
	if n.Exhaustive {
		return n.Permutations
	}
	return n.Permutations + 1
}

// floor is the least p-value that so many hits can give. It is 0 without permutations.
func (n Null) floor(hits int) float64 {
	if n.Permutations == 0 {
		return 0
	}
	return float64(hits) / float64(n.arrangements())
}

// noteFloor warns when no data could give a significant p-value.
func (o *Options) noteFloor(n Null, hits int) {
	remedy := check.Notef("raise %s", check.Option("Permutations"))
	if n.Exhaustive {
		remedy = check.Notef("more rows are needed")
	}
	if floor := n.floor(hits); floor > o.Alpha {
		o.notef("%d arrangements cannot give a p-value below %.3g here; %s", n.arrangements(), min(floor, 1), remedy)
	}
}

// Kernel is a kernel as an expression, with its σ if it has one.
type Kernel struct {
	Name      string  `json:"kernel"`
	Bandwidth float64 `json:"sigma,omitempty"`
}

// String rounds σ for reading.
func (k Kernel) String() string {
	return strings.Replace(k.Name, fmt.Sprint("sigma=", k.Bandwidth), fmt.Sprintf("sigma=%.4g", k.Bandwidth), 1)
}

// Variable is the columns of a variable, and the kernel that compared its rows.
type Variable struct {
	Columns []string `json:"columns"`
	Kernel
}

func (v Variable) String() string { return fmt.Sprint(v.Kernel, " on ", groupName(v.Columns)) }

// verdict is the plain sentence that ends a test.
func (o *Options) verdict(p float64, claim string) string {
	if p > o.Alpha {
		claim = "There is no evidence that " + claim
	}
	return fmt.Sprintf("%s (p = %.3g, at level %v).", claim, p, o.Alpha)
}

// groupName names a list of columns in a sentence.
func groupName(names []string) string {
	switch {
	case len(names) == 1:
		return names[0]
	case len(names) > 4:
		return fmt.Sprintf("(%s and %d more)", names[0], len(names)-1)
	}
	return "(" + strings.Join(names, ", ") + ")"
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
