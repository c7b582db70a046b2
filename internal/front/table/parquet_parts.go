package table

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/kernelnet/kernelnet/internal/base/cell"
	"github.com/kernelnet/kernelnet/internal/base/check"
)

var digitRun = regexp.MustCompile(`\d+`)

// parquetParts returns the Parquet files in and below a folder.
func parquetParts(folder string) ([]string, error) {
	files, err := filesIn(folder)
	if files = slices.DeleteFunc(files, func(path string) bool { return !isParquet(path) }); err == nil && len(files) == 0 {
		err = check.Inputf("%s is a folder without Parquet files; give a file", folder)
	}
	return files, err
}

// filesIn returns the files in and below a folder, with part-2 before part-10. It
// passes over names that start with _ or a dot, as their writers intend.
func filesIn(folder string) (parts []string, err error) {
	err = fs.WalkDir(os.DirFS(folder), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || name == "." {
			return err
		}
		path := filepath.Join(folder, name)
		switch hidden := strings.ContainsAny(entry.Name()[:1], "_.") && !strings.Contains(entry.Name(), "="); {
		case hidden && entry.Name() == "_delta_log":
			return errors.New("it is a Delta table, whose old files would be read too; export it as plain Parquet")
		case hidden && entry.IsDir():
			return fs.SkipDir
		case !hidden && !entry.IsDir():
			parts = append(parts, path)
		}
		return nil
	})
	if err != nil {
		return nil, check.Inputf("cannot read the folder %s: %w", folder, err)
	}
	keys := make(map[string]string, len(parts))
	for _, part := range parts {
		keys[part] = digitRun.ReplaceAllStringFunc(part, func(run string) string { return fmt.Sprintf("%020s", run) })
	}
	slices.SortStableFunc(parts, func(a, b string) int { return cmp.Compare(keys[a], keys[b]) })
	return parts, nil
}

// isParquet goes by the name or, as Hive and Athena leave it bare, by the first bytes.
func isParquet(path string) bool {
	if slices.Contains([]string{".parquet", ".parq", ".pq"}, strings.ToLower(filepath.Ext(path))) {
		return true
	}
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return false
	}
	file, err := os.Open(path)
	if err != nil {
		return true // so that reading it reports the failure
	}
	defer file.Close()
	var magic [4]byte
	_, err = io.ReadFull(file, magic[:])
	return err == nil && string(magic[:]) == "PAR1"
}

// partitionsOf returns the name and value in each folder such as year=2024 between
// a table's folder and one of its parts.
func partitionsOf(folder, part string) (partitions [][2]string) {
	between, _ := filepath.Rel(folder, filepath.Dir(part))
	for element := range strings.SplitSeq(between, string(filepath.Separator)) {
		name, value, ok := strings.Cut(element, "=")
		if unescaped, err := url.PathUnescape(value); err == nil {
			value = unescaped
		}
		if value == "__HIVE_DEFAULT_PARTITION__" {
			value = ""
		}
		if ok {
			partitions = append(partitions, [2]string{cell.Clean(name), value})
		}
	}
	return partitions
}
