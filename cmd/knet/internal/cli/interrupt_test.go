//go:build unix

package cli

import (
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

// The command waits for input that never comes, which no context can cancel.
func TestInterruptEndsABlockedCommand(t *testing.T) {
	dir := t.TempDir()
	model, output := filepath.Join(dir, "iris.knet"), filepath.Join(dir, "out.csv")
	if out, err := exec.Command("knet", "fit", "builtin:iris", "--effort", "1", "-o", model).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	for _, sent := range []syscall.Signal{syscall.SIGINT, syscall.SIGHUP, syscall.SIGTERM} {
		if !signal.Ignored(sent) { // which the command would inherit
			interrupt(t, model, output, sent)
		}
	}
}

func interrupt(t *testing.T, model, output string, sent syscall.Signal) {
	cmd := exec.CommandContext(t.Context(), "knet", "predict", model, "-", "-o", output)
	stdin, _ := cmd.StdinPipe()
	stderr, _ := cmd.StderrPipe()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	// More than a pipe holds, so the command is reading by the time this returns.
	rows := "sepal_length,sepal_width,petal_length,petal_width\n" + strings.Repeat("5.0,3.4,1.5,0.2\n", 10_000)
	if _, err := io.WriteString(stdin, rows); err != nil {
		t.Fatal(err)
	}
	if err := cmd.Process.Signal(sent); err != nil {
		t.Fatal(err)
	}
	message, _ := io.ReadAll(stderr)
	_ = cmd.Wait() // the status is checked below
	// A shell's loop stops only if the command died of the signal.
	status := cmd.ProcessState.Sys().(syscall.WaitStatus)
	ended := status.Signal() == sent || sent == syscall.SIGTERM && status.ExitStatus() == exitInterrupted
	if !ended || !strings.Contains(string(message), "interrupted") {
		t.Errorf("%v gave %v with %q", sent, cmd.ProcessState, message)
	}
	if left, _ := os.ReadDir(filepath.Dir(model)); len(left) != 1 {
		t.Errorf("the folder holds %v, want the model alone", left)
	}
}
