// Package atomicfile writes a file so that a failure leaves the old one whole.
package atomicfile

import (
	"bufio"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/kernelnet/kernelnet/internal/base/check"
)

// Write replaces the file at path with what write produces, unless write fails
// or ctx is done first. A symbolic link is followed, and an existing file keeps
// its permissions. A device or a named pipe is written to directly, and so is a
// file that the process was given open, such as /dev/stdout.
func Write(ctx context.Context, path string, write func(io.Writer) error) error {
	return replace(ctx, path, 0o666, write)
}

// replace is [Write] with the permissions of a new file, before the umask.
func replace(ctx context.Context, path string, mode fs.FileMode, write func(io.Writer) error) error {
	target, old, err := resolve(path)
	if err != nil {
		return describe(path, err)
	}
	for _, stream := range []*os.File{os.Stdout, os.Stderr} {
		if open, err := stream.Stat(); err == nil && target == "" && os.SameFile(open, old) {
			return buffered(path, stream, write) // at the stream's own offset
		}
	}
	if target == "" {
		f, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
		if err != nil {
			return describe(path, err)
		}
		defer f.Close()
		return buffered(path, f, write)
	}

	f, err := createBeside(target, old, mode)
	if err != nil {
		return describe(path, err)
	}
	discard := func() {
		f.Close()
		os.Remove(f.Name())
	}
	defer discard()
	// An interrupted program may exit without waiting for write to return.
	defer context.AfterFunc(ctx, discard)()

	err = buffered(path, f, write)
	if err == nil {
		err = describe(path, commit(ctx, f, target))
	}
	if err != nil && ctx.Err() != nil {
		return ctx.Err()
	}
	return err
}

// Check reports now whether a later [Write] to path could begin, so that a
// mistyped folder does not cost a long fit.
func Check(path string) error {
	target, _, err := resolve(path)
	if err != nil || target == "" {
		return describe(path, err)
	}
	f, err := createBeside(target, nil, 0o600)
	if err != nil {
		return describe(path, err)
	}
	f.Close()
	return describe(path, os.Remove(f.Name()))
}

// Spare fails if a [Write] to path would destroy anything but the named kind of file, which
// holds tells by its first bytes. An empty file has nothing to lose.
func Spare(path, kind string, holds func(head []byte) bool) error {
	target, old, err := resolve(path)
	if err != nil || target == "" || old == nil {
		return describe(path, err)
	}
	f, err := os.Open(target)
	if err != nil {
		return describe(path, err)
	}
	defer f.Close()
	head, err := io.ReadAll(io.LimitReader(f, 64<<10))
	if err != nil || len(head) == 0 || holds(head) {
		return describe(path, err)
	}
	return check.Optionf("%s is not a %s, and would be lost; name another file, or remove it first", path, kind)
}

// resolve returns the file that path leads to, or "" if it is not one to replace, and
// its description if it exists.
func resolve(path string) (target string, old fs.FileInfo, err error) {
	old, err = os.Stat(path)
	switch {
	case path == "":
		return "", nil, errors.New("the file name is empty")
	case errors.Is(err, fs.ErrNotExist):
		return Target(path), nil, nil
	case err != nil:
		return "", nil, err
	case old.IsDir():
		return "", nil, errors.New("it is a folder; name a file")
	case !old.Mode().IsRegular():
		return "", old, nil
	}
	if target = Target(path); isDescriptor(target) {
		target = ""
	}
	return target, old, nil
}

// Target returns the absolute path that path leads to, following symbolic links even
// to a file that does not exist yet.
func Target(path string) string {
	const mostLinks = 255
	for range mostLinks {
		folder, name := filepath.Split(path) // uncleaned, since .. may follow a link
		folder, err := filepath.EvalSymlinks(folder + ".")
		if err == nil && !filepath.IsAbs(folder) {
			here, _ := os.Getwd()
			folder, err = filepath.EvalSymlinks(here + string(filepath.Separator) + folder)
		}
		if err != nil {
			return path // writing reports it
		}
		path = filepath.Join(folder, name)
		link, err := os.Readlink(path)
		if err != nil || isDescriptor(path) {
			break
		}
		if path = link; !filepath.IsAbs(link) {
			path = folder + string(filepath.Separator) + link
		}
	}
	return path
}

func isDescriptor(path string) bool {
	inProc, _ := filepath.Match("/proc/*/fd/*", path)
	return inProc || filepath.Dir(path) == "/dev/fd"
}

// createBeside returns a temporary file that is at no time more open than the target.
func createBeside(target string, old fs.FileInfo, mode fs.FileMode) (*os.File, error) {
	if old != nil {
		mode = 0o600
	}
	name := filepath.Join(filepath.Dir(target), ".knet-"+rand.Text()[:12]+".tmp")
	f, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err == nil && old != nil {
		if mode = old.Mode().Perm(); !takeGroup(f, old) {
			mode &= 0o707 | mode&0o007<<3 // another group gets no more than everyone has
		}
		_ = f.Chmod(mode) // some file systems have no permissions
	}
	return f, err
}

func buffered(path string, f *os.File, write func(io.Writer) error) error {
	w := bufio.NewWriterSize(named{f, path}, 64<<10)
	if err := write(w); err != nil {
		return err
	}
	return w.Flush()
}

func commit(ctx context.Context, f *os.File, target string) error {
	if err := f.Sync(); err != nil {
		return err
	}
	if err := f.Close(); err != nil {
		return err
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	return os.Rename(f.Name(), target)
}

// named is a file whose errors give the user's path, not the temporary one.
type named struct {
	file *os.File
	path string
}

func (n named) Write(p []byte) (int, error) {
	written, err := n.file.Write(p)
	return written, describe(n.path, err)
}

func describe(path string, err error) error {
	if err == nil {
		return nil
	}
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		err = cause.Err
	}
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("cannot write %s: %w; create the folder %s first", path, err, filepath.Dir(path))
	}
	return fmt.Errorf("cannot write %s: %w", path, err)
}

// WriteBytes is like [Write] for data that is at hand.
func WriteBytes(ctx context.Context, path string, data []byte) error {
	return Write(ctx, path, writing(data))
}

// WritePrivate is like [WriteBytes] for a working file, which only its owner may read.
func WritePrivate(ctx context.Context, path string, data []byte) error {
	return replace(ctx, path, 0o600, writing(data))
}

func writing(data []byte) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	}
}
