// Package fault holds the kinds of error that every kernelnet package returns.
//
// An error's text names the place and the remedy. Its kind, tested with
// [errors.Is], tells a program whose fault it was, and [Error] has the place and
// the options as fields. A cancelled call returns the context's error instead.
package fault

import "errors"

var (
	// ErrInput means that the data cannot be used as given.
	ErrInput = errors.New("invalid input")
	// ErrOption means that a setting is out of range or does not apply, such as a
	// kernel that is not positive semidefinite where the method needs one.
	ErrOption = errors.New("invalid option")
	// ErrMemory means that the work would pass the memory limit.
	ErrMemory = errors.New("memory limit exceeded")
	// ErrNumerical means that a factorisation or a solver broke down.
	ErrNumerical = errors.New("numerical failure")
	// ErrModelFile means that a saved model is damaged, foreign or too new.
	ErrModelFile = errors.New("unreadable model file")
)
