package kernelmat

import (
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/kernelnet/kernelnet/internal/engine/traits"
)

// call reads the arguments of one named kernel.
type call struct {
	*parser
	node       *node
	known      []string  // the settings asked for
	hasOperand bool      // whether a kernel was asked for
	scales     []float64 // a list given for sigma
}

func (c *call) leaf() any {
	leaf, ok := leaves[c.node.name]
	if !ok {
		names := append(slices.Collect(maps.Keys(leaves)), "ard", "constant", "normalized", "on")
		slices.Sort(names)
		c.failAt(c.node.at, "there is no kernel %q; choose from %s", c.node.name, strings.Join(names, ", "))
		return nil
	}
	t := leaf.describe()
	if count := t.Count; count.Value != nil {
		*count.Value = c.whole(count.Name, *count.Value)
	}
	for _, s := range t.Settings {
		switch {
		case s.Role == traits.Bandwidth:
			*s.Value = c.bandwidth(leaf)
		case s.Signed:
			*s.Value = c.real(s.Name, *s.Value)
		case *s.Value == 0 && c.find(s.Name) == nil:
			c.failAt(c.node.at, "%s needs a %s, as in %[1]s(%[2]s=1)", c.node.name, s.Name)
		default:
			*s.Value = c.positive(s.Name, *s.Value)
		}
	}
	k := t.Kernel()
	if c.scales != nil {
		return ARD{k.(Vector), c.scales}
	}
	return k
}

// onColumns confines k to the columns that the call lists, if it lists any.
func (c *call) onColumns(k any) any {
	vector, ok := k.(Vector)
	if !ok || !c.has("columns") {
		return k
	}
	s := c.find("columns")
	on := On{Kernel: vector, Names: s.names}
	for _, v := range s.values {
		if v != math.Trunc(v) || v < 1 || v > math.MaxInt32 {
			c.failAt(s.at, "there is no column %v; number them from 1, or name them", v)
		}
		on.Columns = append(on.Columns, int(v)-1)
	}
	return on
}

func (c *call) has(name string) bool {
	return slices.ContainsFunc(c.node.settings, func(s argument) bool { return s.name == name })
}

// finish reports the arguments that nothing asked for, and values out of range.
func (c *call) finish(made any) {
	n := c.node
	takes := "no settings"
	if len(c.known) > 0 {
		takes = strings.Join(c.known, ", ")
	}
	if len(n.operands) > 0 && !c.hasOperand {
		c.failAt(n.operands[0].at, "expected name=value; %s takes %s", n.name, takes)
	}
	for _, s := range n.settings {
		if !slices.Contains(c.known, s.name) {
			c.failAt(s.at, "%s has no setting %q; it takes %s", n.name, s.name, takes)
		}
	}
	if on, ok := made.(On); ok {
		made = on.Kernel // names are allowed here too
	}
	if t := describe(made); !t.Unset && t.Parts == nil { // which is allowed here, but not by validation
		if err := validateOwn(t, anyWidth); err != nil {
			c.failAt(n.at, "%v", err)
		}
	}
}

func (c *call) operand() *node {
	c.hasOperand = true
	if len(c.node.operands) != 1 {
		c.failAt(c.node.at, "%s takes one kernel, as in %[1]s(gaussian)", c.node.name)
		return &node{number: 1}
	}
	return c.node.operands[0]
}

// find returns the setting with the given name, or nil.
func (c *call) find(name string) *argument {
	if !slices.Contains(c.known, name) {
		c.known = append(c.known, name)
	}
	var found *argument
	for i, s := range c.node.settings {
		if s.name == name && found != nil {
			c.failAt(s.at, "%s is given twice", name)
		} else if s.name == name {
			found = &c.node.settings[i]
		}
	}
	return found
}

func (c *call) real(name string, fallback float64) float64 {
	s := c.find(name)
	if s == nil {
		return fallback
	}
	if s.isList {
		c.failAt(s.at, "%s takes one number, not a list", name)
	}
	return s.values[0]
}

// list returns the positive numbers given for name, or nil.
func (c *call) list(name string) []float64 {
	s := c.find(name)
	if s == nil {
		return nil
	}
	for _, v := range s.values {
		if err := positive(c.node.name, name, v); err != nil {
			c.failAt(s.at, "%v", err)
		}
	}
	return s.values
}

func (c *call) positive(name string, fallback float64) float64 {
	c.list(name)
	return c.real(name, fallback)
}

func (c *call) whole(name string, fallback int) int {
	v := c.real(name, float64(fallback))
	if v != math.Trunc(v) || math.Abs(v) > math.MaxInt32 {
		c.failAt(c.find(name).at, "%s is %v; give a small whole number", name, v)
	}
	return int(v)
}

// bandwidth reads sigma, or gamma if the kernel can convert that.
func (c *call) bandwidth(k any) float64 {
	sigma := 1.0
	if s := c.find("sigma"); s != nil && s.isList {
		c.scales = c.list("sigma")
	} else {
		sigma = c.positive("sigma", 0)
	}
	converter, ok := k.(interface{ sigmaOf(gamma float64) float64 })
	if !ok || c.find("gamma") == nil {
		return sigma
	}
	gamma := c.positive("gamma", 0)
	if sigma != 0 {
		c.failAt(c.find("gamma").at, "sigma and gamma set the same width; give one of them")
	}
	return converter.sigmaOf(gamma)
}
