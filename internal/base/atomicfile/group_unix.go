//go:build unix

package atomicfile

import (
	"io/fs"
	"os"
	"syscall"
)

// takeGroup gives f the group of old, and reports whether it could.
func takeGroup(f *os.File, old fs.FileInfo) bool {
	return f.Chown(-1, int(old.Sys().(*syscall.Stat_t).Gid)) == nil
}
