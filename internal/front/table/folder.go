package table

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/kernelnet/kernelnet/internal/base/cell"
	"github.com/kernelnet/kernelnet/internal/base/check"
)

var (
	partExtensions = []string{".csv", ".tsv", ".jsonl", ".ndjson", ".svm", ".libsvm", ".npy", ".xlsx", ".parquet", ".parq", ".pq"}
	// otherData are the endings of tables that are not read from a folder.
	otherData = []string{".orc", ".avro", ".feather", ".arrow", ".xls", ".ods", ".tab", ".psv", ".dat", ".zst", ".bz2", ".xz"}
	digitRun  = regexp.MustCompile(`\d+`)
)

// splitName returns a path's stem and its extension in lower case, without a .gz.
func splitName(path string) (stem, extension string) {
	path = strings.TrimSuffix(path, ".gz")
	return strings.TrimSuffix(path, filepath.Ext(path)), strings.ToLower(filepath.Ext(path))
}

// isPart goes by a file's name or, as Hive and Athena leave that bare, by Parquet's first bytes.
func isPart(path string) bool {
	_, extension := splitName(path)
	if slices.Contains(partExtensions, extension) || strings.HasPrefix(strings.ToLower(filepath.Base(path)), "part-") {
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

// folderParts returns the files that hold a folder's rows.
func folderParts(folder string, opts *Options) (parts []shard, err error) {
	files, err := filesIn(folder)
	if err != nil {
		return nil, err
	}
	var others []string
	byStem, series := map[string]string{}, map[string]bool{}
	for _, file := range files {
		stem, extension := splitName(file)
		if !isPart(file) {
			others = append(others, file)
			continue
		} else if twin := byStem[stem]; twin != "" && slices.Contains(partExtensions, extension) {
			return nil, check.Inputf("%s and %s may hold the same rows; remove one, or name the files to read", twin, file)
		}
		byStem[stem], series[digitRun.ReplaceAllString(stem, "0")] = file, true
		parts = append(parts, shard{path: file, folder: folder})
	}
	if parts == nil {
		return nil, check.Inputf("%s is a folder without parts of a table (%s) or a NAME_A.txt; "+
			"give a file, a folder of parts, or one of graphs in the TU Dortmund format", folder, strings.Join(partExtensions, " "))
	}
	for i, file := range others {
		stem, extension := splitName(file)
		if slices.Contains(otherData, extension) || byStem[stem] == "" && series[digitRun.ReplaceAllString(stem, "0")] {
			return nil, check.Inputf("%s may hold rows of the table, but is not named like a part (%s); "+
				"convert, rename or remove it, or name the files to read", file, strings.Join(partExtensions, " "))
		}
		others[i] = filepath.Base(file)
	}
	if others != nil {
		opts.notef("%s: passed over %s, as not named like data; to read such files, name them one by one", folder, cell.List(others))
	}
	return parts, nil
}

// filesIn returns the files in and below a folder, with part-2 before part-10.
func filesIn(folder string) (files []string, err error) {
	// The folder may be a table's data, or a partition of it.
	for above := realPath(folder); err == nil && above != filepath.Dir(above); {
		name := filepath.Base(above)
		if above = filepath.Dir(above); name != "data" && !strings.Contains(name, "=") {
			break
		}
		err = refuseVersioned(above)
	}
	if err == nil {
		files, err = walk(folder, map[string]string{})
	}
	if err != nil {
		return nil, check.Inputf("cannot read the folder %s: %w", folder, err)
	}
	keys := make(map[string]string, len(files))
	for _, file := range files {
		keys[file] = digitRun.ReplaceAllStringFunc(file, func(run string) string { return fmt.Sprintf("%020s", run) })
	}
	slices.SortStableFunc(files, func(a, b string) int { return cmp.Compare(keys[a], keys[b]) })
	return files, nil
}

// walk follows links, and passes over names that start with _ or a dot, as their writers intend.
func walk(folder string, seen map[string]string) (files []string, err error) {
	target := realPath(folder)
	if first := seen[target]; first != "" {
		return nil, fmt.Errorf("%s and %s are one folder, whose rows would count twice; remove the link", first, folder)
	}
	seen[target] = folder
	entries, err := os.ReadDir(folder)
	if err = cmp.Or(err, refuseVersioned(folder)); err != nil {
		return nil, err
	}
	for _, entry := range entries {
		if strings.ContainsAny(entry.Name()[:1], "_.") && !strings.Contains(entry.Name(), "=") || strings.HasPrefix(entry.Name(), "~$") {
			continue
		}
		found := []string{filepath.Join(folder, entry.Name())}
		info, err := os.Stat(found[0])
		if err == nil && info.IsDir() {
			found, err = walk(found[0], seen)
		}
		if err != nil {
			return nil, err
		}
		files = append(files, found...)
	}
	return files, nil
}

// refuseVersioned stops a table whose log says which of its files are current.
func refuseVersioned(folder string) error {
	kind := ""
	metadata, _ := os.ReadDir(filepath.Join(folder, "metadata")) // which most folders lack
	switch {
	case isFolder(filepath.Join(folder, "_delta_log")):
		kind = "a Delta"
	case isFolder(filepath.Join(folder, ".hoodie")):
		kind = "a Hudi"
	case slices.ContainsFunc(metadata, func(e os.DirEntry) bool { return strings.Contains(e.Name(), ".metadata.json") }):
		kind = "an Iceberg"
	default:
		return nil
	}
	return fmt.Errorf("%s is %s table, whose old files would be read too; export it as plain Parquet", folder, kind)
}

// realPath returns the one name of a file, however it was reached.
func realPath(path string) string {
	path, _ = filepath.Abs(path) // reading it reports a failure
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	return path
}
