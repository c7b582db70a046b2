// Package cli is the program knet. Each command is a method of app in a file of
// its own, listed in [app.commands].
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime"
	"syscall"
	"time"

	"github.com/kernelnet/kernelnet/fault"
	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/front/cluster"
)

// Exit statuses.
const (
	exitSuccess     = 0
	exitFailure     = 1
	exitUsage       = 2
	exitDrift       = 3   // mmd --fail-below, and watch
	exitInterrupted = 130 // what shells report for Ctrl-C
)

// interruptGrace is how long an interrupted command has to wind up. A read from
// a terminal or one large factorisation cannot be cancelled, and is abandoned.
const interruptGrace = 400 * time.Millisecond

// Main runs the program on the process's arguments and streams, and returns its
// exit status.
func Main() int {
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	if !signal.Ignored(syscall.SIGHUP) { // as it is under nohup
		signal.Notify(signals, syscall.SIGHUP)
	}
	signal.Ignore(syscall.SIGPIPE) // so that a closed pipe is a write error

	a := &app{stdin: os.Stdin, stdout: os.Stdout, stderr: os.Stderr}
	status := make(chan int, 1)
	go func() { status <- a.run(ctx, os.Args[1:]) }()
	var caught os.Signal
	select {
	case s := <-status:
		return s
	case caught = <-signals:
		stop()
	}
	select {
	case s := <-status:
		if s != exitInterrupted { // the command finished, or ends this way by design
			return s
		}
	case <-time.After(interruptGrace):
		fmt.Fprintln(os.Stderr, "\nknet: interrupted")
	}
	if caught != syscall.SIGTERM {
		dieOf(caught)
	}
	return exitInterrupted
}

// dieOf ends the process by a signal, where the system allows it. A shell stops its
// loop or script only then, and not for a mere exit status.
func dieOf(caught os.Signal) {
	signal.Reset(caught)
	if self, err := os.FindProcess(os.Getpid()); err == nil && self.Signal(caught) == nil {
		time.Sleep(interruptGrace) // another thread may be the one to take it
	}
}

// run executes one command line. It alone turns errors into messages and statuses.
func (a *app) run(ctx context.Context, args []string) (status int) {
	a.group = cluster.Alone{}
	root := a.rootCommand()
	root.SetArgs(args)
	cmd, err := root.ExecuteContextC(ctx)
	a.bar.clear()
	defer func() { a.group.Leave(status) }()
	switch {
	case err == nil, isClosedPipe(err):
		return exitSuccess
	case ctx.Err() != nil:
		fmt.Fprintln(a.stderr, "knet: interrupted")
		return exitInterrupted
	}
	who := "knet"
	if a.group.Size() > 1 {
		who = fmt.Sprintf("knet, rank %d", a.group.Rank())
	}
	fmt.Fprintf(a.stderr, "%s: %s\n", who, printableLines(worded(check.MessageOf(err))))
	if errors.Is(err, fault.ErrMemory) {
		a.explainMemory()
	}
	if errors.Is(err, errDrift) {
		return exitDrift
	}
	if !a.started || errors.Is(err, fault.ErrOption) {
		fmt.Fprintf(a.stderr, "Run '%s --help' for usage.\n", cmd.CommandPath())
		return exitUsage
	}
	return exitFailure
}

func isClosedPipe(err error) bool {
	const brokenPipe, noData = syscall.Errno(109), syscall.Errno(232) // Windows' codes
	return errors.Is(err, syscall.EPIPE) || errors.Is(err, io.ErrClosedPipe) ||
		runtime.GOOS == "windows" && (errors.Is(err, brokenPipe) || errors.Is(err, noData))
}
