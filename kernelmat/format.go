package kernelmat

import (
	"fmt"
	"strings"

	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/engine/traits"
)

// Format returns the saved form of k: an expression from which [ParseOf] makes
// a kernel with exactly the same values. It is the text of k's String method.
// A [Precomputed] kernel, or one from outside this package, is an error.
func Format[T any](k Kernel[T]) (string, error) {
	if isNil(k) {
		return "", Validate(k)
	}
	err := walk(k, func(t traits.Traits) error {
		if _, table := t.Self.(*Precomputed); table || foreign(t) {
			return check.Optionf("a kernel of type %T cannot be saved; build the kernel from those that "+
				"kernelmat.Parse knows, or refit when the program starts", t.Kernel())
		}
		return nil
	})
	if err != nil {
		return "", err
	}
	return fmt.Sprint(k), nil
}

// format writes a kernel that holds no other. It leaves out an unset sigma.
func format(k describer) string {
	t := k.describe()
	var settings []string
	if t.Count.Value != nil {
		settings = append(settings, fmt.Sprint(t.Count.Name, "=", *t.Count.Value))
	}
	for _, s := range t.Settings {
		if s.Name != "sigma" || s.Get() != 0 {
			settings = append(settings, fmt.Sprint(s.Name, "=", s.Get()))
		}
	}
	if settings == nil {
		return t.Name
	}
	return t.Name + "(" + strings.Join(settings, ", ") + ")"
}

// operator is a combination of kernels that is written between them.
type operator interface{ level() int }

// How tightly each operator binds.
const (
	sumLevel = iota
	scaledLevel
	productLevel
)

// joined brackets each operand that binds no tighter than the symbol. That
// keeps the order of the arithmetic, and with it the last bit of every value.
func joined[T any](operands []Kernel[T], symbol string, level int) string {
	texts := make([]string, len(operands))
	for i, k := range operands {
		texts[i] = fmt.Sprint(k)
		if inner, ok := describe(k).Self.(operator); ok && inner.level() <= level {
			texts[i] = "(" + texts[i] + ")"
		}
	}
	return strings.Join(texts, symbol)
}
