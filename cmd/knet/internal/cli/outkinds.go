package cli

import (
	"bytes"
	"compress/gzip"
	"io"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/kernelnet/kernelnet/internal/base/check"
	"github.com/kernelnet/kernelnet/internal/base/container"
	"github.com/kernelnet/kernelnet/internal/base/onnx"
)

// An outputKind is a kind of file that commands write. It replaces only another of its kind.
type outputKind struct {
	name    string
	holds   func(head []byte) bool // whether a file that begins so is of the kind; nil if the command reads it first
	endings []string               // of the formats that it is written in, "" among them if any other name will do
}

var (
	modelFile   = outputKind{"model", container.Holds("kernelnet"), nil}
	stateFile   = outputKind{"state", nil, nil}
	exportFile  = outputKind{"model exported to LIBSVM or ONNX", holdsExport, nil}
	scalingFile = outputKind{"scaling for svm-scale", begins(`[xy]\r?\n\S+ \S+\r?\n`), nil}
	reportFile  = outputKind{"report", orScrap(begins(`\s*<!doctype html>`)), []string{"", ".html"}}
	plotFile    = outputKind{"plot", orScrap(begins(`.PNG|<\?xml|<svg`)), []string{".png", ".svg"}}
	tableFile   = outputKind{"table of results", holdsResults, tableEndings}
	matrixFile  = outputKind{"matrix", holdsMatrix, append([]string{".npy"}, tableEndings...)}

	tableEndings = []string{"", ".csv", ".tsv", ".json", ".gz"}
)

// formatEndings are those by which users and their programs tell a file's format.
var formatEndings = strings.Fields(`.csv .tsv .json .jsonl .ndjson .npy .npz .parquet .pq .arrow .feather .orc .avro
	.xlsx .xlsm .xls .ods .h5 .hdf5 .pkl .pickle .rds .mat .sqlite .db .xml .html .pdf .docx .png .svg .jpg .jpeg
	.gz .bz2 .xz .zst .lz4 .zip .7z .tar .knet .onnx`)

// checkName refuses a name that promises another format than would be written.
func (k outputKind) checkName(path string) error {
	names := []string{path}
	if ending(path) == ".gz" {
		names = append(names, unzipped(path))
	}
	for i, name := range names {
		format := ending(name)
		if !slices.Contains(formatEndings, format) {
			format = ""
		}
		if path != "" && k.endings != nil && (!slices.Contains(k.endings, format) || i > 0 && format == ".gz") {
			endings := slices.DeleteFunc(slices.Clone(k.endings), func(e string) bool { return e == "" || e == ".gz" })
			return check.Optionf("a %s cannot be written in the format of %q; end its name in %s",
				k.name, path, strings.Join(endings, " or "))
		}
	}
	return nil
}

func ending(path string) string { return strings.ToLower(filepath.Ext(path)) }

// unzipped returns a name without its .gz.
func unzipped(path string) string {
	if ending(path) == ".gz" {
		return path[:len(path)-len(".gz")]
	}
	return path
}

func begins(pattern string) func(head []byte) bool {
	return func(head []byte) bool { return regexp.MustCompile(`\A(?:` + pattern + `)`).Match(head) }
}

// orScrap also accepts one short line of text, as a script leaves to hold a file's place.
func orScrap(holds func(head []byte) bool) func(head []byte) bool {
	return func(head []byte) bool { return holds(head) || begins(`[[:print:]]{0,80}\s*\z`)(head) }
}

// resultHeader matches how each table that the program writes begins, and no usual table of data.
const resultHeader = `\{"columns": \[|(?:z1|cluster)[,\t\n]|(?:"[^"]*_|[^,\t\n]*_)?prediction"?[,\t\n]|` +
	`column[,\t]s1\b|source[,\t].*\ns1[,\t]|` +
	`[fks]1(?:[,\t][fks]\d+)*(?:\n|[,\t]?[fks]?\z)`

func holdsResults(head []byte) bool { return orScrap(begins(resultHeader))(inflated(head)) }

func holdsExport(head []byte) bool { return begins(`svm_type `)(head) || onnx.Holds(head) }

func holdsMatrix(head []byte) bool { return holdsResults(head) || begins(`.NUMPY`)(inflated(head)) }

// inflated returns the start of what head holds, if it is the start of a gzip file.
func inflated(head []byte) []byte {
	r, err := gzip.NewReader(bytes.NewReader(head))
	if err != nil {
		return head
	}
	inner, _ := io.ReadAll(io.LimitReader(r, 1<<16)) // the head ends too soon
	return inner
}
