package kernelmat

import (
	"cmp"
	"reflect"

	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/engine/traits"
)

// describer is a kernel of this package. What else it can do it shows by the
// optional interfaces rowBinder, sampleBinder, validator, chooser and operator.
type describer interface{ describe() traits.Traits }

func init() { traits.Of = describe }

// describe returns the traits of k, or of the kernel that it points to.
func describe(k any) traits.Traits {
	value := reflect.Indirect(reflect.ValueOf(k))
	if own, ok := k.(describer); ok && value.IsValid() {
		// A type that embeds one of ours inherits the description, but may have its own Eval.
		if t := own.describe(); reflect.TypeOf(t.Self).Elem() == value.Type() {
			return t
		}
	}
	return traits.Traits{Foreign: k, Unbounded: true}
}

func foreign(t traits.Traits) bool { return t.Self == nil }

func setting(name string, value *float64, role traits.Role) traits.Setting {
	return traits.Setting{Name: name, Value: value, Role: role}
}

// withSigma describes a positive definite kernel whose sigma is a distance.
func withSigma(self any, name string, sigma *float64) traits.Traits {
	return traits.Traits{
		Self: self, Name: name, Unset: *sigma == 0, Definite: true,
		Settings: []traits.Setting{setting("sigma", sigma, traits.Bandwidth)},
	}
}

// radial describes a kernel by its profile, from which its blocks and slopes follow.
func radial(self any, name string, sigma *float64, profile *traits.Profile) traits.Traits {
	t := withSigma(self, name, sigma)
	t.Profile = profile
	t.Derive = func(d traits.Derivation) traits.Pullback { return d.Radial(profile, *sigma) }
	return t
}

var errNilPart = check.Optionf("a combination of kernels holds a nil kernel; set each of its parts")

// walk visits the traits of k and of every kernel inside it, until visit fails.
func walk[T any](k Kernel[T], visit func(traits.Traits) error) error {
	if isNil(k) {
		return errNilPart
	}
	t := describe(k)
	err := visit(t)
	for _, part := range t.Parts {
		err = cmp.Or(err, walk(*part.(*Kernel[T]), visit))
	}
	return err
}

// isNil reports whether k is nil, or a nil pointer to one of our kernels.
func isNil(k any) bool {
	_, ours := k.(describer)
	return k == nil || ours && !reflect.Indirect(reflect.ValueOf(k)).IsValid()
}
