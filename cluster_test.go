package kernelnet_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/kernelnet/kernelnet"
	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/internal/base/seed"
	"github.com/kernelnet/kernelnet/internal/testkit"
)

// shoppers are of three kinds, in turn. The region is noise, and some cells of the first three columns are blank.
func shoppers(n int) *dataset.Table {
	rng, rows := seed.Stream(1), make([][]string, n)
	for i := range rows {
		kind := i % 3
		rows[i] = []string{
			fmt.Sprintf("%.1f", float64(25+20*kind)+3*rng.NormFloat64()),
			fmt.Sprintf("%.1f", []float64{200, 900, 500}[kind]+50*rng.NormFloat64()),
			[]string{"phone", "web", "web"}[kind], []string{"north", "south", "east"}[rng.IntN(3)],
		}
		if j := rng.IntN(15); j < 3 {
			rows[i][j] = ""
		}
	}
	return must(dataset.FromRecords([]string{"age", "spend", "channel", "region"}, rows))
}

func TestClustersOfAMixedTable(t *testing.T) {
	rows := shoppers(600)
	found := must(kernelnet.Cluster(t.Context(), rows, nil))
	if len(found.Clusters) != 3 {
		t.Fatalf("found %+v", found.Clusters)
	}
	kinds := map[[2]int]int{}
	for i, c := range found.Labels {
		kinds[[2]int{i % 3, c}]++
	}
	for pair, n := range kinds {
		if n > 5 && n < 195 {
			t.Errorf("%d of the 200 rows of kind %d are in cluster %d", n, pair[0], pair[1])
		}
	}
	wantNote(t, found.Model.Summary().Notes, `do not count: "region"`)
	if traits := found.Clusters[found.Labels[0]].Traits; !slices.ContainsFunc(traits, func(t kernelnet.Trait) bool {
		return t.Column == "age" && t.Inside > 24 && t.Inside < 26
	}) || !slices.ContainsFunc(traits, func(t kernelnet.Trait) bool { return t.Level == "phone" }) {
		t.Errorf("the young have the traits %+v", traits)
	}

	var loaded kernelnet.Model
	if err := loaded.UnmarshalBinary(must(found.Model.MarshalBinary())); err != nil {
		t.Fatal(err)
	}
	for i, want := range found.Labels {
		record := map[string]string{}
		for _, column := range rows.Columns() {
			record[column.Name] = column.Text(i)
		}
		if got := must(loaded.PredictRecord(record)).Class; got != found.Clusters[want].Name {
			t.Fatalf("row %d moves from cluster %d to %s after loading", i, want+1, got)
		}
	}
}

func TestClustersTellHowTheyFillACell(t *testing.T) {
	rows := shoppers(300)
	m := must(kernelnet.Cluster(t.Context(), rows, nil)).Model
	wantNote(t, must(m.Predict(t.Context(), rows, nil)).Notes, "from the nearest training row")

	names := rows.Names()
	record := map[string]any{names[0]: nil, names[1]: 900.0, names[2]: "post", names[3]: "north"}
	for _, p := range append(must(m.PredictMany(t.Context(), []map[string]any{record}, nil)), must(m.PredictOne(t.Context(), record, nil))) {
		wantNote(t, p.Notes, "1 missing cell from the nearest training row")
		wantNote(t, p.Notes, "taken for a missing one")
	}
}

func TestFewerClustersThanAskedAreExplained(t *testing.T) {
	rows := table(dataset.Column{Name: "x", Numbers: []float64{1, 1, 1, 5, 5, 9}})
	found := must(kernelnet.Cluster(t.Context(), rows, &kernelnet.ClusterOptions{Clusters: 4}))
	if want := []int{0, 0, 0, 1, 1, 2}; !slices.Equal(found.Labels, want) {
		t.Errorf("got %v, want %v", found.Labels, want)
	}
	wantNote(t, found.Model.Summary().Notes, "3 clusters, not 4")
}

func TestGoldenClustersAndProjections(t *testing.T) {
	train, test := shoppers(90), shoppers(110).Rows([]int{90, 91, 92, 93, 94, 95, 96, 97, 98, 99, 100, 101})
	clusters := func(o *kernelnet.ClusterOptions) func() (*kernelnet.Model, error) {
		return func() (*kernelnet.Model, error) { return must(kernelnet.Cluster(t.Context(), train, o)).Model, nil }
	}
	answers := func(m *kernelnet.Model) (all []float64) {
		if m.Components() != nil {
			return must(m.Transform(t.Context(), test, nil)).RawMatrix().Data
		}
		for _, c := range must(m.Predict(t.Context(), test, nil)).Labels {
			all = append(all, float64(c))
		}
		return all
	}
	for name, fit := range map[string]func() (*kernelnet.Model, error){
		"cluster":        clusters(&kernelnet.ClusterOptions{Clusters: 3}),
		"cluster-unlike": clusters(&kernelnet.ClusterOptions{Clusters: 2, Unlike: "channel"}),
		"reduce-kpca":    func() (*kernelnet.Model, error) { return kernelnet.KernelPCA(t.Context(), train, nil) },
		"reduce-ica":     func() (*kernelnet.Model, error) { return kernelnet.ICA(t.Context(), train, nil) },
		"reduce-kcca": func() (*kernelnet.Model, error) {
			return kernelnet.KernelCCA(t.Context(), train, nil, []string{"spend"}, nil)
		},
		"reduce-ism": func() (*kernelnet.Model, error) {
			return kernelnet.ISM(t.Context(), train, must(train.Target("region", dataset.Auto)), nil)
		},
	} {
		path := goldenPath(filepath.Join("transforms", name+".knet"))
		if _, err := os.Stat(path); *update && err != nil { // a file that exists is never rewritten
			m := must(fit())
			if err := errors.Join(m.Save(path), os.WriteFile(path+".json", append(must(json.Marshal(answers(m))), '\n'), 0o666)); err != nil {
				t.Fatal(err)
			}
		}
		var want []float64
		testkit.ReadJSON(t, path+".json", &want)
		if got := answers(must(kernelnet.Load(path))); !floats.EqualApprox(got, want, 1e-9) {
			t.Errorf("%s: got %v, want %v", name, got, want)
		}
	}
}
