package fault_test

import (
	"errors"
	"fmt"

	"github.com/kernelnet/kernelnet/fault"
	"github.com/kernelnet/kernelnet/kernelmat"
)

func Example() {
	_, err := kernelmat.Parse("gaussian(sigma=-1)")
	fmt.Println(errors.Is(err, fault.ErrOption), errors.Is(err, fault.ErrInput))
	// Output: true false
}
