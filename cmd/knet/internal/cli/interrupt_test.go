//go:build unix

package cli

import (
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// The command waits for input that never comes, which no context can cancel.
func TestInterruptEndsABlockedCommand(t *testing.T) {
	dir := t.TempDir()
	model, output := filepath.Join(dir, "iris.knet"), filepath.Join(dir, "out.csv")
	if out, err := exec.Command("knet", "fit", "builtin:iris", "--effort", "1", "-o", model).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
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
	if err := cmd.Process.Signal(os.Interrupt); err != nil {
		t.Fatal(err)
	}
	message, _ := io.ReadAll(stderr)
	_ = cmd.Wait() // the status is checked below
	if status := cmd.ProcessState.ExitCode(); status != exitInterrupted || !strings.Contains(string(message), "interrupted") {
		t.Errorf("status %d with %q", status, message)
	}
	if left, _ := os.ReadDir(dir); len(left) != 1 {
		t.Errorf("the folder holds %v, want the model alone", left)
	}
}
