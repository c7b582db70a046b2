// Package traits is the language in which a kernel describes itself to the
// methods: its parameters, its profile, its derivatives and its spectrum. No
// method needs to know the kernels by type.
package traits

import (
	"cmp"
	"reflect"
	"slices"

	"gonum.org/v1/gonum/blas/blas64"

	"github.com/kernelnet/kernelnet/internal/base/check"
)

// Traits is what one kernel says of itself, apart from the kernels inside it.
type Traits struct {
	// Self points to a copy of the kernel, and so do Settings, Count and Parts: to
	// change a kernel, write through them and call [Traits.Kernel].
	Self any
	// Foreign takes the place of Self for a kernel from outside package kernelmat,
	// of which nothing is known.
	Foreign any
	// Name is the kernel's name in an expression.
	Name     string
	Count    Count
	Settings []Setting
	// Parts holds a *kernelmat.Kernel[T] for each kernel directly inside this one.
	Parts []any
	// Width is the number of columns that the parts see, if that is not all of them.
	Width int

	// Profile is set if the kernel depends on the Euclidean distance alone.
	Profile *Profile
	// OfDots is set if it depends on a·b alone. It turns such products into its values.
	OfDots func(dots []float64)
	// Derive is set if the kernel's slopes in its parameters and columns are known.
	Derive func(Derivation) Pullback
	// Frequencies is set if the kernel has random Fourier features.
	Frequencies func(Spectrum) (blas64.General, error)

	Unset      bool // a width is left to be chosen from the data
	OwnUnits   bool // a setting is in the columns' units, so they must not be rescaled
	NeedsTrend bool // positive definite only apart from the linear functions
	Definite   bool // positive semidefinite on any data
	Unbounded  bool // a value may overflow though those on the diagonal do not
}

// Count is a setting that is a whole number. Value is nil if there is none.
type Count struct {
	Name  string
	Value *int
	Least int
}

// Setting is a real number in a kernel, which is positive unless Signed.
type Setting struct {
	Name   string
	Value  *float64
	Role   Role
	Signed bool
	Zero   float64 // what a Value of zero stands for
}

// Get returns the value in force.
func (s Setting) Get() float64 { return cmp.Or(*s.Value, s.Zero) }

// Role says how a search treats a setting. All but the Held ones are parameters.
type Role int

// The roles.
const (
	Held        Role = iota
	Variance         // a factor or a constant
	Bandwidth        // a σ that is a distance
	ColumnScale      // one column's length scale
	Period
	Shape // any other
)

// Profile is a kernel as a function g(s) of s = scale·‖a−b‖², where scale is 1/σ².
// In both functions dst and squared, which holds ‖a−b‖², may be the same slice.
type Profile struct {
	// Value stores g(s) in dst.
	Value func(dst, squared []float64, scale float64)
	// Slope stores −2·g′(s)/factor in dst. Where that is infinite, at s = 0, it
	// stores a finite number.
	Slope func(dst, squared []float64, scale float64) (factor float64)
}

// Of returns the traits of a kernel, or of the one that k points to. Package
// kernelmat sets it, so that its kernels need export no method for this.
var Of func(k any) Traits

// Kernel returns the copy that t describes.
func (t Traits) Kernel() any {
	if t.Self == nil {
		return t.Foreign
	}
	return reflect.ValueOf(t.Self).Elem().Interface()
}

// Sigma returns the kernel's own bandwidth, or 0 if it has none.
func (t Traits) Sigma() float64 {
	for _, s := range t.Settings {
		if s.Role == Bandwidth {
			return *s.Value
		}
	}
	return 0
}

// Any reports whether the traits of k, or of a kernel inside it, match.
func Any(k any, match func(Traits) bool) bool {
	t := Of(k)
	return match(t) || slices.ContainsFunc(t.Parts, func(part any) bool {
		return Any(reflect.ValueOf(part).Elem().Interface(), match)
	})
}

// NeedsOwnUnits reports whether k would lose its meaning on rescaled columns, as
// a period would.
func NeedsOwnUnits(k any) bool { return Any(k, func(t Traits) bool { return t.OwnUnits }) }

// Edit returns a copy of k, which is a kernelmat.Kernel, after edit has seen the
// traits of each kernel in it, the outer ones first. The copy holds no pointers
// to kernels, save foreign ones.
func Edit[K any](k K, edit func(Traits)) K {
	t := Of(k)
	edit(t)
	return MapParts(t, func(part K) K { return Edit(part, edit) })
}

// MapParts returns the kernel of t with f applied to those directly inside it.
func MapParts[K any](t Traits, f func(K) K) K {
	for _, part := range t.Parts {
		*part.(*K) = f(*part.(*K))
	}
	k, _ := t.Kernel().(K) // a nil kernel stays nil
	return k
}

// Parameters returns the settings of k that can be fitted, those of an outer
// kernel before those of its parts. That is their order in a gradient.
func Parameters[K any](k K) (all []Setting) {
	Edit(k, func(t Traits) { all = append(all, t.parameters()...) })
	return all
}

// WithValues returns k with the given values for its [Parameters].
func WithValues[K any](k K, values []float64) K {
	return Edit(k, func(t Traits) {
		for _, p := range t.parameters() {
			*p.Value, values = values[0], values[1:]
		}
	})
}

func (t Traits) parameters() []Setting {
	scales := len(t.Settings) > 0 && t.Settings[0].Role == ColumnScale
	if scales && Any(t.Self, func(t Traits) bool { return t.Derive == nil }) {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(t.Settings), func(s Setting) bool { return s.Role == Held })
}

// Clamp keeps a parameter in the range where its square and inverse square are finite.
func Clamp(v float64) float64 { return min(max(v, 1/check.MaxMagnitude), check.MaxMagnitude) }

// Table is a kernel with its matrix on one set of samples, computed beforehand.
// It may only be used on those samples.
type Table[T any] struct {
	Kernel func(a, b T) float64
	Values blas64.General
}

// Eval implements kernelmat.Kernel.
func (t Table[T]) Eval(a, b T) float64 { return t.Kernel(a, b) }
