// Package command is the main function of the benchmark programs.
package command

import (
	"context"
	"fmt"
	"os"
	"os/signal"
)

// Run calls run, which an interrupt cancels, and exits with the status 1 if it fails.
func Run(name string, run func(context.Context) error) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	if err := run(ctx); err != nil {
		fmt.Fprintf(os.Stderr, "%s: %v\n", name, err)
		os.Exit(1)
	}
}
