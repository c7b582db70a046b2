// Package command is the main function of the benchmark programs.
package command

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"regexp"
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

// Pattern defines the flag -run. Until that is given, the result matches every name.
func Pattern(usage string) *regexp.Regexp {
	pattern := new(regexp.Regexp)
	flag.TextVar(pattern, "run", regexp.MustCompile(""), usage)
	return pattern
}
