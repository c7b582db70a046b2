package check

import (
	"errors"
	"fmt"

	"github.com/kernelnet/kernelnet/fault"
)

// ErrEmptyModel refuses the use of a model's zero value.
var ErrEmptyModel = Inputf("the model is empty; fit or load one first")

// Inputf formats an error that is [fault.ErrInput]. It and the functions below
// treat their arguments as [Notef] does, and wrap the one that has the verb %w.
func Inputf(format string, args ...any) error { return errorf(fault.ErrInput, format, args...) }

// Optionf formats an error that is [fault.ErrOption].
func Optionf(format string, args ...any) error { return errorf(fault.ErrOption, format, args...) }

// Memoryf formats an error that is [fault.ErrMemory].
func Memoryf(format string, args ...any) error { return errorf(fault.ErrMemory, format, args...) }

// Numericalf formats an error that is [fault.ErrNumerical].
func Numericalf(format string, args ...any) error { return errorf(fault.ErrNumerical, format, args...) }

// ModelFilef formats an error that is [fault.ErrModelFile].
func ModelFilef(format string, args ...any) error { return errorf(fault.ErrModelFile, format, args...) }

func errorf(kind error, format string, args ...any) error {
	return &fault.Error{Kind: kind, Message: compose(format, args), Err: errors.Unwrap(fmt.Errorf(format, args...))}
}
