//go:build !unix

package atomicfile

import (
	"io/fs"
	"os"
)

func takeGroup(*os.File, fs.FileInfo) bool { return true }
