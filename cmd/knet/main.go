// Knet trains and applies kernel models, and runs kernel tests, on tables.
// Run "knet help" for its commands.
package main

import (
	"os"

	"github.com/kernelnet/kernelnet/cmd/knet/internal/cli"
)

func main() { os.Exit(cli.Main()) }
