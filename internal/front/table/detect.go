package table

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/kernelnet/kernelnet/internal/base/check"
)

// detect names the format by the first bytes, or returns "" for text.
func detect(in *input) (string, error) {
	for magic, kind := range map[string]string{"\x93NUMPY": "npy", "PAR1\x15": "parquet", "PK\x03\x04": "xlsx"} {
		if in.startsWith(magic) {
			return kind, nil
		}
	}
	for magic, advice := range map[string]string{
		"\xd0\xcf\x11\xe0": "an old or password-protected Excel workbook; " +
			"save it as .xlsx without a password, or as CSV",
		"\xfd7zXZ":          "compressed with xz; decompress it, or use gzip",
		"\x28\xb5\x2f\xfd":  "compressed with zstd; decompress it, or use gzip",
		"BZh91AY":           "compressed with bzip2; decompress it, or use gzip",
		"\x89KNET":          "a model file, not a table; check the order of the arguments",
		"\x89HDF":           "an HDF5 file; export the table as CSV, Parquet or .npy",
		"ARROW1":            "an Arrow file; export the table as Parquet or CSV",
		"%PDF-":             "a PDF document; export the table as CSV",
		"SQLite format 3":   "a database; export the table as CSV",
		"version https://g": "a Git LFS pointer, not the data; fetch the file with git lfs pull",
	} {
		if in.startsWith(magic) {
			return "", check.Inputf("%s is %s", in.name, advice)
		}
	}
	switch strings.ToLower(filepath.Ext(strings.TrimSuffix(in.name, ".gz"))) {
	case ".libsvm", ".svm", ".svmlight":
		return "libsvm", nil
	case ".jsonl", ".ndjson":
		return "jsonl", nil
	case ".parquet":
		if in.startsWith("PAR1") {
			return "parquet", nil
		}
	}
	return "", nil
}

// refuseMarkup stops JSON, web pages and ARFF, whose commas could pass for a table's.
func refuseMarkup(name string, sample [][]byte, kind string) error {
	if len(sample) == 0 || kind != "" {
		return nil
	}
	head := strings.ToLower(strings.Join(strings.Fields(string(sample[0][:min(len(sample[0]), 20)])), ""))
	for _, start := range []string{`{"`, `[{`, `[[`, "<!doctype", "<html", "<?xml"} {
		if strings.HasPrefix(head, start) || head == "{" || head == "[" {
			return check.Inputf("%s holds JSON, HTML or XML, not a table; "+
				"export it as CSV or as JSON Lines, one object a line, or give --format csv", name)
		}
	}
	if slices.ContainsFunc(sample, isARFFAttribute) {
		return check.Inputf("%s is an ARFF file; "+
			"export it as CSV, or give --skip with the number of the line that says @data", name)
	}
	return nil
}

func isARFFAttribute(line []byte) bool {
	const keyword = "@attribute "
	return len(line) > len(keyword) && strings.EqualFold(string(line[:len(keyword)]), keyword)
}
