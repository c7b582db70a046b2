package cli

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/kernelnet/kernelnet/internal/base/check"
)

// An outputKind is a kind of file that commands write.
type outputKind struct {
	name    string
	endings []string // that choose its format; without any, every name will do
}

var (
	modelFile   = outputKind{name: "model"}
	stateFile   = outputKind{name: "state"}
	tableFile   = outputKind{name: "table"}
	matrixFile  = outputKind{name: "matrix"}
	reportFile  = outputKind{name: "report"}
	plotFile    = outputKind{name: "plot", endings: []string{".png", ".svg"}}
	libsvmFile  = outputKind{name: "LIBSVM model"}
	scalingFile = outputKind{name: "scaling"}
)

func (k outputKind) checkName(path string) error {
	if path == "" || k.endings == nil || slices.Contains(k.endings, ending(path)) {
		return nil
	}
	return check.Optionf("cannot tell the format of the %s %q; end its name in %s", k.name, path, strings.Join(k.endings, " or "))
}

func ending(path string) string { return strings.ToLower(filepath.Ext(path)) }
