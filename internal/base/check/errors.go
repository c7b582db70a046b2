package check

import (
	"fmt"

	"github.com/kernelnet/kernelnet/fault"
)

// kinded is an error of one of package fault's kinds that prints only its own text.
type kinded struct{ kind, cause error }

func (e *kinded) Error() string   { return e.cause.Error() }
func (e *kinded) Unwrap() []error { return []error{e.kind, e.cause} }

// ErrEmptyModel refuses the use of a model's zero value.
var ErrEmptyModel = Inputf("the model is empty; fit or load one first")

// Inputf formats an error that is [fault.ErrInput].
func Inputf(format string, args ...any) error {
	return &kinded{fault.ErrInput, fmt.Errorf(format, args...)}
}

// Optionf formats an error that is [fault.ErrOption].
func Optionf(format string, args ...any) error {
	return &kinded{fault.ErrOption, fmt.Errorf(format, args...)}
}

// Memoryf formats an error that is [fault.ErrMemory].
func Memoryf(format string, args ...any) error {
	return &kinded{fault.ErrMemory, fmt.Errorf(format, args...)}
}

// Numericalf formats an error that is [fault.ErrNumerical].
func Numericalf(format string, args ...any) error {
	return &kinded{fault.ErrNumerical, fmt.Errorf(format, args...)}
}

// ModelFilef formats an error that is [fault.ErrModelFile].
func ModelFilef(format string, args ...any) error {
	return &kinded{fault.ErrModelFile, fmt.Errorf(format, args...)}
}
