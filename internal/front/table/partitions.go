package table

import (
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/internal/base/cell"
)

// partition is a column that a file has by lying in a folder such as year=2024.
type partition struct{ name, value string }

func partitionsIn(folder string) (partitions []partition) {
	for element := range strings.SplitSeq(folder, string(filepath.Separator)) {
		name, value, ok := strings.Cut(element, "=")
		if unescaped, err := url.PathUnescape(value); err == nil {
			value = unescaped
		}
		if value == "__HIVE_DEFAULT_PARTITION__" {
			value = ""
		}
		if ok && name != "" {
			partitions = append(partitions, partition{cell.Clean(name), value})
		}
	}
	return partitions
}

// setPartitions gives each part the columns of the folders below the one that was given. A
// folder above counts if it tells the parts apart, or if an option or a model names its column.
func setPartitions(parts []shard, opts *Options) {
	all, having := make([][]partition, len(parts)), map[string]int{}
	sharing := map[partition]int{}
	for i, p := range parts {
		if path, err := filepath.Abs(p.path); err == nil && p.path != "-" {
			all[i] = partitionsIn(filepath.Dir(path))
		}
		for _, q := range all[i] {
			having[q.name]++
			sharing[q]++
		}
	}
	for i, p := range parts {
		between, _ := filepath.Rel(p.folder, filepath.Dir(p.path))
		below := partitionsIn(between)
		parts[i].partitions = slices.DeleteFunc(all[i], func(q partition) bool {
			_, asked := opts.asked.Find(q.name)
			differs := having[q.name] == len(parts) && sharing[q] < len(parts)
			return !asked && !differs && (p.folder == "" || !slices.Contains(below, q))
		})
	}
}

// withPartitions puts the partitions before a batch's columns, unless the file has them too.
func (b *builder) withPartitions(columns []dataset.Column, rows int) ([]dataset.Column, error) {
	for _, p := range slices.Backward(b.partitions) {
		if slices.ContainsFunc(columns, func(c dataset.Column) bool { return cell.SameName(c.Name, p.name) }) {
			continue
		}
		if cell.IsMissing(p.value) && p.value != "" { // a path has its own way to say missing
			b.notMissing = marks(b.notMissing, []string{p.value})
		}
		t, err := b.reading().FromRecords([]string{p.name}, [][]string{{p.value}})
		if err != nil {
			return nil, err
		}
		c := t.Columns()[0]
		c.Numbers, c.Texts = slices.Repeat(c.Numbers, rows), slices.Repeat(c.Texts, rows)
		columns = slices.Insert(columns, 0, c)
	}
	return columns, nil
}
