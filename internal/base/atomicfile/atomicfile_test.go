package atomicfile

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

func text(s string) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := io.WriteString(w, s)
		return err
	}
}

func oldFile(t *testing.T) string {
	path := filepath.Join(t.TempDir(), "model")
	if err := os.WriteFile(path, []byte("old"), 0o640); err != nil {
		t.Fatal(err)
	}
	return path
}

// wantOnly checks the file's content, and that no temporary file lies beside it.
func wantOnly(t *testing.T, path, content string) {
	t.Helper()
	if got, err := os.ReadFile(path); string(got) != content {
		t.Errorf("the file holds %.20q (%v), want %q", got, err, content)
	}
	if entries, _ := os.ReadDir(filepath.Dir(path)); len(entries) != 1 {
		t.Errorf("the folder holds %v", entries)
	}
}

func TestFailureLeavesTheOldFile(t *testing.T) {
	path, diskFull := oldFile(t), errors.New("disk full")
	err := Write(t.Context(), path, func(w io.Writer) error {
		return errors.Join(text(strings.Repeat("x", 1<<20))(w), diskFull)
	})
	if !errors.Is(err, diskFull) {
		t.Errorf("got %v", err)
	}
	wantOnly(t, path, "old")
}

func TestCancellingLeavesTheOldFile(t *testing.T) {
	path := oldFile(t)
	ctx, cancel := context.WithCancel(t.Context())
	err := Write(ctx, path, func(w io.Writer) error {
		cancel()
		return text("new")(w)
	})
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	wantOnly(t, path, "old")
}

func TestReplacingKeepsLinkAndPermissions(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("needs Unix links and permissions")
	}
	path, link := oldFile(t), filepath.Join(t.TempDir(), "latest")
	if err := errors.Join(os.Chmod(path, 0o640), os.Symlink(path, link), Check(link), Write(t.Context(), link, text("new"))); err != nil {
		t.Fatal(err)
	}
	wantOnly(t, path, "new")
	if info, _ := os.Stat(path); info.Mode().Perm() != 0o640 {
		t.Errorf("the permissions are now %v", info.Mode())
	}
}

func TestCheckNamesTheCause(t *testing.T) {
	dir := t.TempDir()
	for path, cause := range map[string]string{dir: "is a folder", filepath.Join(dir, "absent", "model"): "create the folder"} {
		if err := Check(path); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("Check(%s) = %v, want %q", path, err, cause)
		}
	}
}

func TestTheTemporaryFileIsNoMoreOpenThanItsTarget(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("needs Unix permissions")
	}
	path := oldFile(t)
	err := errors.Join(os.Chmod(path, 0o600), Write(t.Context(), path, func(io.Writer) error {
		entries, err := os.ReadDir(filepath.Dir(path))
		for _, entry := range entries {
			if info, _ := entry.Info(); info.Mode().Perm() != 0o600 || len(entries) != 2 {
				t.Errorf("%s, one of %d files, has the mode %v", entry.Name(), len(entries), info.Mode())
			}
		}
		return err
	}))
	if err != nil {
		t.Fatal(err)
	}
}
